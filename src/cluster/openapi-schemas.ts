import { createHash } from 'node:crypto';
import { groupKindOf } from '../manifest/manifest.js';
import type { Kind } from '../schema/kind.js';
import {
  addOpenApi,
  openCatalogue,
  readOpenApiIndex,
  type Catalogue,
  type OpenApiEntry,
} from '../schema/openapi.js';
import type { Api } from '../client/api.js';
import type { SharedReads } from '../client/shared-reads.js';

interface Group {
  revision: string;
  kinds: Map<string, Kind>;
}

// The first request for a document makes the API server build it.
const DOCUMENT_SILENCE_MS = 10_000;

/** Built-in and aggregated kinds from `/openapi/v3`, a group at a time. */
export class OpenApiSchemas {
  readonly #api: Api;
  readonly #share: SharedReads;
  readonly #groups = new Map<string, Group>();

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
    const revision = createHash('sha256').update(JSON.stringify(entries)).digest('base64');
    if (this.#groups.get(group)?.revision === revision) return;
    await this.#share(`/openapi/v3/${group}`, since, async () => {
      if (this.#groups.get(group)?.revision === revision) return;
      const catalogue: Catalogue = { kinds: [], components: {} };
      for (const { version, url } of entries) {
        // Without its hash the address cannot go out of date, and so never redirects.
        addOpenApi(catalogue, await this.#api.call(url.replace(/\?.*/, ''), { silenceMs }), group, version);
      }
      this.#groups.set(group, { revision, kinds: openCatalogue(catalogue, revision) });
    });
  }
}
