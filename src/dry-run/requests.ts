// One write as the dry run of the request that Helm would send.
import pLimit from 'p-limit';
import type { Api, Call } from '../client/api.js';
import { collectionPath, discoverResources, type Resource } from '../client/discovery.js';
import { arrayAt, isObject, stringAt, valueAt, type JsonObject } from '../manifest/json.js';
import type { Manifest } from '../manifest/manifest.js';
import { memoise } from '../manifest/memoise.js';
import type { ClusterView } from '../pipeline/cluster-view.js';
import type { PlannedWrite } from '../pipeline/deployer.js';
import { nameOf, storedOf } from './earlier-writes.js';
import { causesOf, conflictingManagerOf } from './explain.js';
import { sendDryRun, type Answer } from './send.js';

export const CONCURRENT_REQUESTS = 16;
const MAX_ATTEMPTS = 5;

export type Collection = Pick<Resource, 'group' | 'version' | 'plural'> & { namespace: string | undefined };

/** How the deployer's tool writes. */
export interface Applier {
  /** Its field manager for this object. */
  managerOf: (stored: JsonObject | undefined) => string;
  forcesConflicts: boolean;
  /** It has the server refuse undeclared fields, as Helm's server-side apply does. */
  isStrict: boolean;
}

/** A kind's schema may be out of the deployer's reach, whereas discovery is open to all. */
export function collectionFinder(
  api: Api,
  defaultNamespace: string,
): (manifest: Manifest, namespace?: string) => Promise<Collection | undefined> {
  const discover = memoise(
    ({ group, version }: { group: string; version: string }) => discoverResources(api, group, version),
    ({ group, version }) => `${group}/${version}`,
  );
  return async (
    { type, object },
    namespace = stringAt(object, 'metadata', 'namespace') ?? defaultNamespace,
  ) => {
    const resource = (await discover(type)).find(({ kind }) => kind === type.kind);
    return resource && { ...resource, namespace: resource.namespaced ? namespace : undefined };
  };
}

export function objectPath(collection: Collection, body: JsonObject): string {
  return `${collectionPath(collection, collection.namespace)}/${encodeURIComponent(nameOf({ body }))}`;
}

/** Reads an object as Helm does. Unlike the webhook, its user may see their own Secrets. */
export function storedReader(api: Api): ClusterView['stored'] {
  const limit = pLimit(CONCURRENT_REQUESTS);
  return async (address) => {
    const path = `${collectionPath(address, address.namespace)}/${encodeURIComponent(address.name)}`;
    const object = await limit(() => api.find(path));
    return isObject(object) ? object : undefined;
  };
}

export async function sendWrite(
  api: Api,
  write: PlannedWrite,
  collection: Collection,
  applier: Applier,
): Promise<Answer> {
  const stored = storedOf(write);
  const fieldManager = applier.managerOf(stored);
  const query = { fieldManager, fieldValidation: applier.isStrict ? 'Strict' : 'Ignore' };
  const all = collectionPath(collection, collection.namespace);
  const path = objectPath(collection, write.body);
  const send = (call: Call, to = path): Promise<Answer> =>
    sendDryRun(api, to, { ...call, query: { ...query, ...call.query } });
  // A patch that replaces the root needs the same right as Helm's own.
  const patch = (value: JsonObject): Promise<Answer> =>
    send({
      method: 'PATCH',
      contentType: 'application/json-patch+json',
      body: [{ op: 'replace', path: '', value }],
    });
  const update = async (attempt: (stored: JsonObject | undefined) => Promise<Answer>): Promise<Answer> => {
    let answer = await attempt(undefined);
    for (let attempts = 1; attempts < MAX_ATTEMPTS && isStale(answer); attempts++) {
      const current = await api.find(path);
      if (isObject(current)) answer = await attempt(current);
    }
    return answer;
  };

  if (write.method === 'create' || write.isRecreated || nameOf(write) === '')
    return send({ method: 'POST', body: write.body }, all);
  if (write.method === 'patch')
    return update((current) => patch(current ? write.bodyFor(current) : write.body));
  if (write.method === 'replace')
    return update((current) => send({ method: 'PUT', body: withVersionOf(current ?? stored, write.body) }));

  const force = String(applier.forcesConflicts && write.phase !== 'pre-hook' && write.phase !== 'post-hook');
  const contentType = 'application/apply-patch+yaml';
  const answer = await send({ method: 'PATCH', contentType, query: { force }, body: write.body });
  const { converted } = write;
  if (converted === undefined) return answer;
  // Helm first takes over what it wrote client-side. A dry run cannot, so its apply shows only the others' conflicts.
  const foreign = withForeignConflicts(answer, fieldManager);
  return foreign ?? update((current) => patch(withVersionOf(current ?? stored, converted)));
}

/** Another writer changed the object after it was read. */
export function isStale(answer: Answer): boolean {
  return 'refused' in answer && answer.refused.reason === 'Conflict' && causesOf(answer.refused).length === 0;
}

/** The manager that applies the object now. Under any other name, a removed field would stay. */
export function presentManager(stored: JsonObject | undefined): string {
  const entries = arrayAt(stored, 'metadata', 'managedFields').filter(
    (entry) => stringAt(entry, 'operation') === 'Apply' && stringAt(entry, 'subresource') === undefined,
  );
  return (entries.length === 1 ? stringAt(entries[0], 'manager') : undefined) ?? 'fieldgate';
}

function withForeignConflicts(answer: Answer, own: string): Answer | undefined {
  if (!('refused' in answer)) return undefined;
  const causes = causesOf(answer.refused).filter(
    (cause) => ![own, undefined].includes(conflictingManagerOf(cause)),
  );
  return causes.length === 0 ? undefined : { ...answer, refused: { ...answer.refused, details: { causes } } };
}

function withVersionOf(stored: JsonObject | undefined, body: JsonObject): JsonObject {
  const resourceVersion = valueAt(stored, 'metadata', 'resourceVersion');
  return { ...body, metadata: { ...(isObject(body.metadata) ? body.metadata : {}), resourceVersion } };
}
