import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { describeError } from '../pipeline/failure.js';
import { isObject, stringAt, valueAt, type JsonObject } from '../manifest/json.js';
import { ApiError, type Api } from './api.js';

export interface WatchOptions<T> {
  resource: string;
  /** The collection's path. */
  path: string;
  pageSize: number;
  /** Watches just the object of this name, which RBAC can grant alone. */
  name?: string;
  metadataOnly?: boolean;
  /** What to keep of an object, if anything. */
  keep: (object: JsonObject, kept: T | undefined) => T | undefined;
  onChange?: () => void;
}

/**
 * The server sends no bookmark while nothing changes, so a quiet watch looks like a dead one. After this long
 * it is opened again, which tells them apart. That makes about a thousand requests a day, at most.
 */
export const QUIET_MS = 85_000;
/** How long the server has to answer that. */
export const ANSWER_MS = 4000;
const LIST_SILENCE_MS = 6000;
const WATCH_SECONDS = 1800;
const MIN_PAUSE_MS = 200;
const MAX_PAUSE_MS = 30_000;

/** A collection kept current by list and watch. client-node's informer gives up, and never notices silence. */
export class Watch<T> {
  items = new Map<string, T>();
  /** False from a failure until the watch is open again. */
  healthy = false;
  /** When the API server last answered, in milliseconds. */
  lastContact = 0;
  /** Resolves once the first list is in and the watch is open. */
  readonly synced: Promise<void>;
  readonly resource: string;

  readonly #api: Api;
  readonly #options: WatchOptions<T>;
  readonly #signal: AbortSignal;
  readonly #log: Logger;
  readonly #quietMs: number;
  #resourceVersion: string | undefined;

  constructor({ api, signal, log, quietMs = QUIET_MS }: Connection, options: WatchOptions<T>) {
    this.#api = api;
    this.#options = options;
    this.#signal = signal;
    this.#quietMs = quietMs;
    this.#log = log.child({ watch: options.resource });
    this.resource = options.resource;
    this.synced = new Promise((resolve) => void this.#run(resolve));
  }

  async #run(onOpen: () => void): Promise<void> {
    let failures = 0;
    let failingSince = 0;
    while (!this.#signal.aborted) {
      const started = Date.now();
      try {
        this.#resourceVersion ??= await this.#list();
        await this.#follow(() => {
          if (failures > 0) this.#log.info('the watch is back');
          failures = 0;
          onOpen();
        });
      } catch (error) {
        this.healthy = false;
        if (error instanceof ApiError && error.status === 410) this.#resourceVersion = undefined;
        if (failures === 0) failingSince = Date.now();
        if (failures++ % 30 === 0) this.#warn(error);
      }
      // A tenth of the outage so far: a short one ends quickly, and a long one costs few requests.
      const outage = failures > 0 ? Date.now() - failingSince : 0;
      const pause = Math.min(MAX_PAUSE_MS, MIN_PAUSE_MS + outage / 10) * (0.5 + Math.random() / 2);
      const left = failures > 0 ? pause : started + pause - Date.now();
      if (left > 0) await sleep(left, undefined, { ref: false });
    }
  }

  #warn(error: unknown): void {
    if (this.#signal.aborted) return;
    this.#log.warn({ reason: reasonOf(error) }, 'the watch failed; retrying');
  }

  async #list(): Promise<string> {
    const { path, pageSize, metadataOnly, onChange } = this.#options;
    const partial = metadataOnly ? 'PartialObjectMetadataList' : undefined;
    const call = {
      query: this.#selector(),
      partial,
      silenceMs: LIST_SILENCE_MS,
      signal: this.#signal,
    } as const;
    const items = new Map<string, T>();
    let resourceVersion = '';
    for await (const page of this.#api.pages(path, pageSize, call)) {
      for (const object of page.items) this.#store(items, object, false);
      ({ resourceVersion } = page);
    }
    this.items = items;
    onChange?.();
    return resourceVersion;
  }

  async #follow(onOpen: () => void): Promise<void> {
    const { path, metadataOnly, onChange } = this.#options;
    const query = {
      ...this.#selector(),
      watch: 'true',
      allowWatchBookmarks: 'true',
      timeoutSeconds: String(WATCH_SECONDS),
      resourceVersion: this.#resourceVersion,
    };
    const partial = metadataOnly ? 'PartialObjectMetadata' : undefined;
    const call = { query, partial, silenceMs: ANSWER_MS, signal: this.#signal } as const;
    const events = await this.#api.stream(path, this.#quietMs, call);
    this.healthy = true;
    this.lastContact = Date.now();
    onOpen();
    for await (const event of events) {
      this.lastContact = Date.now();
      const type = stringAt(event, 'type');
      const object = valueAt(event, 'object');
      // The version has expired, or is ahead of a restored etcd. Either way only a list helps.
      if (type === 'ERROR' || !isObject(object)) throw new ApiError('the watch has expired', 410);
      this.#resourceVersion = stringAt(object, 'metadata', 'resourceVersion');
      if (type === 'BOOKMARK') continue;
      this.#store(this.items, object, type === 'DELETED');
      onChange?.();
    }
  }

  #store(items: Map<string, T>, object: JsonObject, isDeleted: boolean): void {
    const name = stringAt(object, 'metadata', 'name') ?? '';
    const kept = isDeleted ? undefined : this.#options.keep(object, this.items.get(name));
    if (kept === undefined) items.delete(name);
    else items.set(name, kept);
  }

  #selector(): Record<string, string> {
    const { name } = this.#options;
    return name === undefined ? {} : { fieldSelector: `metadata.name=${name}` };
  }
}

/** Watches one object by its name. */
export function watchNamed(
  connection: Connection,
  path: string,
  name: string,
  onChange: () => void,
): Watch<JsonObject> {
  const resource = path.slice(path.lastIndexOf('/') + 1);
  return new Watch(connection, { resource, path, name, pageSize: 1, keep: (object) => object, onChange });
}

export type WatchHealth = Pick<Watch<never>, 'resource' | 'healthy' | 'lastContact'>;

/** What the long-lived parts of `serve` share. They stop at the signal. */
export interface Connection {
  api: Api;
  log: Logger;
  signal: AbortSignal;
  quietMs?: number;
}

export function reasonOf(error: unknown): string {
  return error instanceof ApiError ? error.message : describeError(error);
}
