import { LRUCache } from 'lru-cache';
import { isObject } from '../manifest/json.js';
import { MIB } from '../manifest/limits.js';
import type { TypeName } from '../manifest/manifest.js';
import { CRD_TYPE } from '../schema/crd.js';
import { looksBuiltin, openKind, UnavailableError, type Kind, type SchemaSource } from '../schema/kind.js';
import { ApiError, type Api } from '../client/api.js';
import { CRDS_PATH, revisionOf, sizeOf, toLiveCrd, type CrdCache, type LiveCrd } from './crds.js';
import { discoverGroups, discoverResources } from '../client/discovery.js';
import { OpenApiSchemas } from './openapi-schemas.js';
import { sharedReads, within, type SharedReads } from '../client/shared-reads.js';

// A schema that is in use takes ten to twenty times the memory of its text.
const MAX_OPEN_SIZE = 2 * MIB;
const INDEX_PATIENCE_MS = 1500;

/** The schemas of a running cluster: from the caches where they can be trusted, else from the API server. */
export class LiveSchemas implements SchemaSource {
  readonly #api: Api;
  readonly #share: SharedReads;
  readonly #crds: CrdCache | undefined;
  readonly #openApi: OpenApiSchemas;
  // The OpenAPI documents list custom kinds too, a moment late. These are known to have no CRD.
  readonly #aggregated = new WeakSet<Kind>();
  readonly #opened = new LRUCache<string, Kind>({ maxSize: MAX_OPEN_SIZE, sizeCalculation: sizeOf });

  constructor(api: Api, share: SharedReads, crds?: CrdCache) {
    this.#api = api;
    this.#share = share;
    this.#crds = crds;
    this.#openApi = new OpenApiSchemas(api, share);
  }

  async refresh(): Promise<void> {
    const custom = new Set(this.#crds?.all().map(({ group }) => group));
    await this.#openApi.refresh((group) => custom.has(group));
    await this.#openApi.read(CRD_TYPE, -Infinity);
  }

  readonly lookup = (type: TypeName): Kind | undefined => {
    const published = this.#openApi.cached(type);
    if (published?.source === 'builtin') return published;
    const crd = this.#crds?.find(type);
    if (crd === undefined) return published && this.#aggregated.has(published) ? published : undefined;
    // While the watch is down, even a clean verdict has to come from the API server.
    return this.#crds?.watch.healthy ? this.#open(crd, this.#openApi.cached(CRD_TYPE)) : undefined;
  };

  readonly reread = async (type: TypeName, since = performance.now()): Promise<Kind | undefined> => {
    const known = this.#crds?.watch.healthy ? this.lookup(type) : undefined;
    // A built-in schema changes only with an upgrade, which ends the watch. Slow reads must not switch denials off.
    if (known?.source === 'builtin' && !(await this.#isIndexReadable(since))) return known;
    try {
      const crd = await this.#readUnlessBuiltin(type, since);
      if (crd !== 'absent')
        return (
          crd &&
          this.#open(crd, this.#openApi.cached(CRD_TYPE) ?? (await this.#openApi.read(CRD_TYPE, since)))
        );
      const published = await this.#openApi.read(type, since);
      if (published !== undefined) this.#aggregated.add(published);
      return published;
    } catch (error) {
      if (!(error instanceof UnavailableError)) throw error;
      // Nor must a flood of other reads, while the watch has the CRD.
      if (known?.source === 'crd' && !(error instanceof ApiError)) return known;
      throw new UnavailableError(`its schema cannot be read: ${error.message}`);
    }
  };

  #isIndexReadable(since: number): Promise<boolean> {
    return within(INDEX_PATIENCE_MS, this.#openApi.index(since)).then(
      () => true,
      () => false,
    );
  }

  /** `absent` is a served kind with no CRD. */
  async #readUnlessBuiltin(type: TypeName, since: number): Promise<LiveCrd | 'absent' | undefined> {
    if (!type.group.includes('.') || this.#openApi.cached(type)?.source === 'builtin') return 'absent';
    try {
      return await this.#readCrd(type, since);
    } catch (error) {
      // Whoever may not read CRDs is refused the CRD of an Ingress too, though there is none.
      const mayBeBuiltin = error instanceof ApiError && error.status === 403 && looksBuiltin(type.group);
      if (mayBeBuiltin && (await this.#openApi.read(type, since))?.source === 'builtin') return 'absent';
      throw error;
    }
  }

  async #readCrd(type: TypeName, since: number): Promise<LiveCrd | 'absent' | undefined> {
    const known = this.#crds?.find(type);
    const current = known && (await this.#readNamed(known.name, known, since));
    if (current !== undefined && current !== 'absent' && current.definition.kind === type.kind)
      return current;
    const plural = await this.#discoverPlural(type, since);
    return plural === undefined ? undefined : this.#readNamed(`${plural}.${type.group}`, undefined, since);
  }

  #readNamed(
    name: string,
    known: LiveCrd | undefined,
    since: number,
  ): Promise<LiveCrd | 'absent' | undefined> {
    const path = `${CRDS_PATH}/${name}`;
    return this.#share(path, since, async () => {
      if (known !== undefined) {
        const metadata = await this.#api.find(path, { partial: 'PartialObjectMetadata' });
        if (metadata !== undefined && revisionOf(metadata) === known.revision) return known;
      }
      const crd = await this.#api.find(path);
      if (!isObject(crd)) return 'absent';
      const live = toLiveCrd(crd);
      if (live !== undefined) this.#crds?.hold(live);
      return live;
    });
  }

  // Starting from the list of groups keeps made-up kinds from costing a request each.
  async #discoverPlural({ group, kind }: TypeName, since: number): Promise<string | undefined> {
    const groups = await this.#share('/apis', since, () => discoverGroups(this.#api));
    for (const version of groups.get(group) ?? []) {
      const resources = await this.#share(`/apis/${group}/${version}`, since, () =>
        discoverResources(this.#api, group, version),
      );
      const resource = resources.find((candidate) => candidate.kind === kind);
      if (resource !== undefined) return resource.plural;
    }
    return undefined;
  }

  /** `builtin` is a kind whose components hold the cluster's ObjectMeta. */
  #open({ name, definition, revision: own }: LiveCrd, builtin: Kind | undefined): Kind | undefined {
    if (builtin === undefined) return undefined;
    const revision = `${own}/${builtin.revision ?? ''}`;
    let kind = this.#opened.get(name);
    if (kind?.revision !== revision)
      this.#opened.set(name, (kind = openKind(definition, builtin.components, revision)));
    return kind;
  }
}

/** For one run of the CLI: each schema is read when it is first needed, and once. */
export async function clusterSchemas(api: Api): Promise<SchemaSource> {
  const schemas = new LiveSchemas(api, sharedReads());
  const lookup = (type: TypeName): Promise<Kind | undefined> => schemas.reread(type, -Infinity);
  // An unreachable cluster is one failure, not one for each object.
  await api.call('/apis');
  return { lookup };
}
