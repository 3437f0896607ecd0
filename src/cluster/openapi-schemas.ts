import { createHash } from 'node:crypto';
import { groupKindOf } from '../manifest/manifest.js';
import type { Kind, Server } from '../schema/kind.js';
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

/** Built-in and aggregated kinds from `/openapi/v3`, a group at a time. */
export class OpenApiSchemas {
  readonly #api: Api;
  readonly #share: SharedReads;
  readonly #groups = new Map<string, Group>();
  #server: { server: Server; readAt: number; core: string } | undefined;

  constructor(api: Api, share: SharedReads) {
    this.#api = api;
    this.#share = share;
  }

  cached(type: { group: string; kind: string }): Kind | undefined {
    return this.#groups.get(type.group)?.kinds.get(groupKindOf(type));
  }

  async read(type: { group: string; kind: string }, since: number): Promise<Kind | undefined> {
    await this.#update(type.group, await this.#index(since), since);
    return this.cached(type);
  }

  /** Brings up to date the groups that are in use or look built in. */
  async refresh(isCustom: (group: string) => boolean): Promise<void> {
    const since = performance.now();
    const index = await this.#index(since);
    const looksBuiltin = (group: string): boolean => /^[^.]*$|\.k8s\.io$/.test(group) && !isCustom(group);
    const groups = new Set([...index.map(({ group }) => group).filter(looksBuiltin), ...this.#groups.keys()]);
    // The core group's documents change with an upgrade of Kubernetes.
    if (this.#server?.core !== coreOf(index) || since - this.#server.readAt > SERVER_REFRESH_MS)
      await this.#readServer(index, since);
    await this.#update('', index, since);
    for (const group of groups) {
      // An aggregated API can be down for good. Its kinds are read again when a review needs them.
      await this.#update(group, index, since, 2000).catch(() => undefined);
    }
  }

  #index(since: number): Promise<OpenApiEntry[]> {
    return this.#share('/openapi/v3', since, async () =>
      readOpenApiIndex(await this.#api.call('/openapi/v3')),
    );
  }

  #readServer(index: OpenApiEntry[], since: number): Promise<Server> {
    return this.#share('/version', since, async () => {
      const server = await readServer(this.#api, this.#server?.server);
      this.#server = { server, readAt: performance.now(), core: coreOf(index) };
      return server;
    });
  }

  async #update(
    group: string,
    index: OpenApiEntry[],
    since: number,
    silenceMs = DOCUMENT_SILENCE_MS,
  ): Promise<void> {
    const entries = index.filter((entry) => entry.group === group);
    if (entries.length === 0) {
      this.#groups.delete(group);
      return;
    }
    const server = this.#server?.server ?? (await this.#readServer(index, since));
    const revision = createHash('sha256')
      .update(JSON.stringify([entries, server]))
      .digest('base64');
    if (this.#groups.get(group)?.revision === revision) return;
    await this.#share(`/openapi/v3/${group}`, since, async () => {
      if (this.#groups.get(group)?.revision === revision) return;
      const catalogue: Catalogue = { kinds: [], components: {} };
      for (const { version, url } of entries) {
        // Without its hash the address cannot go out of date, and so never redirects.
        addOpenApi(catalogue, await this.#api.call(url.replace(/\?.*/, ''), { silenceMs }), group, version);
      }
      this.#groups.set(group, { revision, kinds: openCatalogue(catalogue, server, revision) });
    });
  }
}

function coreOf(index: OpenApiEntry[]): string {
  return JSON.stringify(index.filter(({ group }) => group === ''));
}
