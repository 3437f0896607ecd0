import { storedRecordOf, type StoredRecord } from '../helm/stored-record.js';
import { stringAt, type JsonObject } from '../manifest/json.js';
import { apiVersionOf } from '../manifest/manifest.js';
import { ApiError, type Api } from '../client/api.js';
import { collectionPath, discoverGroups, discoverResources, type Resource } from '../client/discovery.js';

/** Told of each collection that cannot be read. The others are still read. */
export type OnGap = (what: string, error: ApiError) => void;

export interface DeployedRecord {
  record: StoredRecord;
  namespace: string | undefined;
  /** Of the Secret or ConfigMap. */
  name: string | undefined;
  release: string;
  revision: number;
}

// A record can be over a megabyte.
const RECORDS_PER_PAGE = 10;
const OBJECTS_PER_PAGE = 250;

async function* listAll(
  what: string,
  pages: ReturnType<Api['pages']>,
  onGap: OnGap,
): AsyncGenerator<JsonObject> {
  try {
    for await (const { items } of pages) yield* items;
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    onGap(what, error);
  }
}

/** The records in status `deployed`, of both drivers. A release that Helm left untidy has several. */
export async function* deployedRecords(
  api: Api,
  namespace: string | undefined,
  onGap: OnGap,
): AsyncGenerator<DeployedRecord> {
  const query = { labelSelector: 'owner=helm,status=deployed' };
  for (const kind of ['Secret', 'ConfigMap']) {
    const plural = `${kind.toLowerCase()}s`;
    const pages = api.pages(
      collectionPath({ group: '', version: 'v1', plural }, namespace),
      RECORDS_PER_PAGE,
      { query },
    );
    for await (const object of listAll(`Helm releases in ${plural}`, pages, onGap)) {
      const record = storedRecordOf(kind, object);
      if (record === undefined) continue;
      const name = stringAt(object, 'metadata', 'name');
      yield {
        record,
        name,
        namespace: stringAt(object, 'metadata', 'namespace'),
        release: stringAt(object, 'metadata', 'labels', 'name') ?? name ?? '',
        revision: Number(stringAt(object, 'metadata', 'labels', 'version') ?? 0),
      };
    }
  }
}

/** Each resource that users write and can list, once, in its preferred version. */
export async function writableResources(api: Api, onGap: OnGap): Promise<Resource[]> {
  const resources = new Map<string, Resource>();
  for (const [group, versions] of [['', ['v1']] as const, ...(await discoverGroups(api))]) {
    for (const version of versions) {
      const found = await discoverResources(api, group, version).catch((error: unknown) => {
        if (!(error instanceof ApiError)) throw error;
        onGap(`the resources of ${apiVersionOf(group, version)}`, error);
        return [];
      });
      for (const resource of found) {
        const key = `${resource.plural}.${group}`;
        const isEvents = resource.plural === 'events' && (group === '' || group === 'events.k8s.io');
        const isWritable = resource.verbs.includes('list') && resource.verbs.includes('patch') && !isEvents;
        if (isWritable && !resources.has(key)) resources.set(key, resource);
      }
    }
  }
  return [...resources.values()];
}

export function listObjects(
  api: Api,
  resource: Resource,
  { namespace, metadataOnly }: { namespace: string | undefined; metadataOnly: boolean },
  onGap: OnGap,
): AsyncGenerator<JsonObject> {
  const partial = metadataOnly ? 'PartialObjectMetadataList' : undefined;
  const pages = api.pages(collectionPath(resource, namespace), OBJECTS_PER_PAGE, { partial });
  return listAll(
    resource.group === '' ? resource.plural : `${resource.plural}.${resource.group}`,
    pages,
    onGap,
  );
}
