import { checkApplied, lastAppliedOf, readLastApplied } from '../pipeline/applied.js';
import { unchecked, type Verdict } from '../pipeline/verdict.js';
import { isObject, stringAt, type JsonObject } from '../manifest/json.js';
import { apiVersionOf, groupKindOf, toManifest } from '../manifest/manifest.js';
import { addVerdicts } from '../report/results.js';
import { servedVersions, type KindDefinition } from '../schema/kind.js';
import type { Resource } from '../client/discovery.js';
import { listObjects, writableResources } from './inventory.js';
import type { Scan } from './releases.js';

/** Checks every last-applied annotation, and the live objects of each kind that has a new CRD. */
export async function scanObjects(scan: Scan, newCrds: readonly KindDefinition[]): Promise<void> {
  const { api, namespace, onGap } = scan;
  const resources = (await writableResources(api, onGap)).filter(
    ({ namespaced }) => namespaced || !namespace,
  );
  const upgrades = new Map(newCrds.map((crd) => [groupKindOf(crd), crd]));
  for (const [index, listed] of resources.entries()) {
    scan.progress(`resource type ${index + 1} of ${resources.length}`);
    const newCrd = upgrades.get(groupKindOf(listed));
    const resource =
      newCrd === undefined ? listed : { ...listed, version: await storedVersionOf(listed, scan) };
    for await (const object of listObjects(api, resource, { namespace, metadataOnly: !newCrd }, onGap)) {
      if (isObject(object.metadata) && object.metadata.deletionTimestamp) continue;
      addVerdicts(scan.results, await verdictsOn(object, resource, newCrd, scan));
    }
  }
}

// Read in any other version, an object could have lost a field on the way here.
async function storedVersionOf(resource: Resource, { currentSchemas }: Scan): Promise<string> {
  const kind = await Promise.resolve(currentSchemas.lookup(resource)).catch(() => undefined);
  const served = kind === undefined ? [] : servedVersions(kind);
  return served.find((version) => version === kind?.storageVersion) ?? resource.version;
}

async function verdictsOn(
  object: JsonObject,
  resource: Resource,
  newCrd: KindDefinition | undefined,
  scan: Scan,
): Promise<Verdict[]> {
  const annotation = lastAppliedOf(object);
  const written = annotation === undefined ? undefined : readLastApplied(annotation, object, resource);
  const subject = {
    apiVersion: apiVersionOf(resource.group, resource.version),
    kind: resource.kind,
    namespace: stringAt(object, 'metadata', 'namespace'),
    name: stringAt(object, 'metadata', 'name'),
  };
  // An object whose version goes away has to move to the new storage version, and may lose fields there.
  const successor =
    newCrd && !servedVersions(newCrd).includes(resource.version) ? newCrd.storageVersion : undefined;
  const apiVersion = apiVersionOf(resource.group, successor ?? resource.version);
  const itself = newCrd && toManifest({ ...object, apiVersion });
  const verdicts = await checkApplied({ subject, object, written, itself }, scan);
  if (successor === undefined) return verdicts;
  return [
    unchecked(subject, 'no-schema', `it is stored as ${resource.version}, which the new CRD does not serve`),
    ...verdicts,
  ];
}
