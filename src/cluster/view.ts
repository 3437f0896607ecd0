import type { Api } from '../client/api.js';
import { collectionPath } from '../client/discovery.js';
import { sharedReads, type SharedReads } from '../client/shared-reads.js';
import { isObject, type Json, type JsonObject } from '../manifest/json.js';
import { LAST_APPLIED } from '../pipeline/applied.js';
import type { Address, ClusterView } from '../pipeline/cluster-view.js';
import { readMutators } from './mutators.js';

// Anyone may ask for a verdict, so none may tell whether a guess at one of these is right.
const SECRET_TEXTS = new Set(['command', 'args']);
const SECRET_ENTRIES = new Set(['env', 'httpHeaders']);
const HIDDEN = 'hidden';

/** For the webhook, give the reads that it shares. The command line reads the mutators once. */
export function clusterView(api: Api, share?: SharedReads): Required<ClusterView> {
  // Reads of objects have a rate of their own, so that they cannot crowd out those that a denial rests on.
  const shareObjects = sharedReads();
  const now = (): number => performance.now();
  const find = (path: string, since: number, isPartial: boolean): Promise<Json | undefined> =>
    shareObjects(path, since, () =>
      api.find(path, { partial: isPartial ? 'PartialObjectMetadata' : undefined }),
    );
  return {
    mutators: (since = share ? now() : -Infinity) =>
      (share ?? shareObjects)('mutators', since, () => readMutators(api)),
    hasNamespace: async (name, since = now()) =>
      (await find(`/api/v1/namespaces/${encodeURIComponent(name)}`, since, true)) !== undefined,
    stored: async (address, since = now()) => {
      const object = await find(pathOf(address), since, address.isCustom);
      if (object === undefined) return undefined;
      return address.isCustom ? {} : (hideSecrets(object) as JsonObject);
    },
  };
}

function pathOf(address: Address): string {
  return `${collectionPath(address, address.namespace)}/${encodeURIComponent(address.name)}`;
}

function hideSecrets(value: Json, key = ''): Json {
  if (Array.isArray(value))
    return SECRET_TEXTS.has(key) ? [HIDDEN] : value.map((item) => hideSecrets(item, key));
  if (!isObject(value) || key === 'fieldsV1') return value;
  const fields = Object.entries(value).map(([name, child = null]) => {
    const isSecret = name === LAST_APPLIED || (name === 'value' && SECRET_ENTRIES.has(key));
    return [name, isSecret ? HIDDEN : hideSecrets(child, name)] as const;
  });
  return Object.fromEntries(fields);
}
