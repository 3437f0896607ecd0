import { createHash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { MIB } from '../manifest/limits.js';
import { groupKindOf } from '../manifest/manifest.js';
import { looksBuiltin, type Kind, type Server } from '../schema/kind.js';
import {
  addOpenApi,
  openCatalogue,
  readOpenApiIndex,
  type Catalogue,
  type OpenApiEntry,
} from '../schema/openapi.js';
import type { Api } from '../client/api.js';
import type { SharedReads } from '../client/shared-reads.js';
import { readServer } from './feature-gates.js';

interface Group {
  revision: string;
  kinds: Map<string, Kind>;
}

// The first request for a document makes the API server build it.
const DOCUMENT_SILENCE_MS = 10_000;
// Gates change only when the API server restarts, and the page that lists them is megabytes long.
const SERVER_REFRESH_MS = 15 * 60_000;
// As compact text. All built-in groups together take less than 1 MiB.
const MAX_SIZE = 4 * MIB;

export async function readIndex(api: Api): Promise<OpenApiEntry[]> {
  return readOpenApiIndex(await api.call('/openapi/v3'));
}

export async function readCatalogue(
  api: Api,
  entries: readonly OpenApiEntry[],
  silenceMs?: number,
): Promise<Catalogue> {
  const catalogue: Catalogue = { kinds: [], components: {} };
  for (const { group, version, url } of entries) {
    // Without its hash the address cannot go out of date, and so never redirects.
    addOpenApi(catalogue, await api.call(url.replace(/\?.*/, ''), { silenceMs }), group, version);
  }
  return catalogue;
}

/** Built-in and aggregated kinds from `/openapi/v3`, a group at a time. */
export class OpenApiSchemas {
  readonly #api: Api;
  readonly #share: SharedReads;
  readonly #groups = new LRUCache<string, Group>({ maxSize: MAX_SIZE });
  #known: { server: Server; readAt: number; core: string } | undefined;

  constructor(api: Api, share: SharedReads) {
    this.#api = api;
    this.#share = share;
  }

  cached(type: { group: string; kind: string }): Kind | undefined {
    return this.#groups.get(type.group)?.kinds.get(groupKindOf(type));
  }

  async read(type: { group: string; kind: string }, since: number): Promise<Kind | undefined> {
    const group = await this.#update(type.group, await this.index(since), since);
    return group?.kinds.get(groupKindOf(type));
  }

  /** Brings up to date the groups that are in use or look built in. */
  async refresh(isCustom: (group: string) => boolean): Promise<void> {
    const since = performance.now();
    const index = await this.index(since);
    const builtin = index
      .map(({ group }) => group)
      .filter((group) => looksBuiltin(group) && !isCustom(group));
    const groups = new Set([...builtin, ...this.#groups.keys()]);
    await this.#server(index, since, SERVER_REFRESH_MS);
    await this.#update('', index, since);
    for (const group of groups) {
      // An aggregated API can be down for good. Its kinds are read again when a review needs them.
      await this.#update(group, index, since, 2000).catch(() => undefined);
    }
  }

  index(since: number): Promise<OpenApiEntry[]> {
    return this.#share('/openapi/v3', since, () => readIndex(this.#api));
  }

  async #server(index: OpenApiEntry[], since: number, maxAgeMs = Infinity): Promise<Server> {
    // The core group's documents change with an upgrade of Kubernetes.
    const core = JSON.stringify(index.filter(({ group }) => group === ''));
    const known = this.#known;
    if (known?.core === core && performance.now() - known.readAt < maxAgeMs) return known.server;
    return this.#share('/metrics', since, async () => {
      const server = await readServer(this.#api, known?.server);
      this.#known = { server, readAt: performance.now(), core };
      return server;
    });
  }

  async #update(
    name: string,
    index: OpenApiEntry[],
    since: number,
    silenceMs = DOCUMENT_SILENCE_MS,
  ): Promise<Group | undefined> {
    const entries = index.filter((entry) => entry.group === name);
    if (entries.length === 0) {
      this.#groups.delete(name);
      return undefined;
    }
    const server = await this.#server(index, since);
    const revision = createHash('sha256')
      .update(JSON.stringify([entries, server]))
      .digest('base64');
    const current = (): Group | undefined => {
      const group = this.#groups.get(name);
      return group?.revision === revision ? group : undefined;
    };
    const read = async (): Promise<Group> => {
      const catalogue = await readCatalogue(this.#api, entries, silenceMs);
      const group = { revision, kinds: openCatalogue(catalogue, server, revision) };
      this.#groups.set(name, group, { size: JSON.stringify(catalogue).length });
      return group;
    };
    return current() ?? this.#share(`/openapi/v3/${name}`, since, async () => current() ?? read());
  }
}
