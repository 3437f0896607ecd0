// What the API server takes over from the stored object, or clears, between a merge and its validation.
import { isDeepStrictEqual } from 'node:util';
import { isObject, valueAt, type Json, type JsonObject } from '../manifest/json.js';
import { groupKindOf } from '../manifest/manifest.js';
import type { Path } from '../manifest/path.js';
import { hasItems, listOf, mapOf } from '../validation/builtin/go-values.js';

const POD_SPEC_PATHS: readonly (readonly string[])[] = [
  ['spec', 'jobTemplate', 'spec', 'template', 'spec'],
  ['spec', 'template', 'spec'],
];

/** Where a built-in object has the spec of its pods, if it runs any. */
export function podSpecPath(object: JsonObject): Path | undefined {
  return object.kind === 'Pod' ? ['spec'] : POD_SPEC_PATHS.find((path) => isObject(valueAt(object, ...path)));
}

export function carryOver(
  type: { group: string; kind: string },
  object: JsonObject,
  stored: JsonObject,
): JsonObject {
  if (groupKindOf(type) === '/Service')
    return { ...object, spec: serviceSpec(mapOf(object.spec), mapOf(stored.spec)) };
  const path = podSpecPath(object);
  const pod = mapOf(path && valueAt(object, ...path));
  // The deprecated twin stands in for a name that is gone.
  if (path === undefined || pod.serviceAccountName || !pod.serviceAccount) return object;
  return withValue(object, [...path, 'serviceAccountName'], pod.serviceAccount) as JsonObject;
}

function withValue(map: Json | undefined, [step, ...rest]: Path, value: Json): Json {
  return step === undefined ? value : { ...mapOf(map), [step]: withValue(valueAt(map, step), rest, value) };
}

type Needs = (spec: JsonObject) => boolean;

const isBalanced: Needs = ({ type }) => type === 'LoadBalancer';
const hasClusterIp: Needs = ({ type }) => type !== 'ExternalName';
const hasNodePorts: Needs = (spec) => spec.type === 'NodePort' || isBalanced(spec);
const hasHealthCheck: Needs = (spec) => isBalanced(spec) && spec.externalTrafficPolicy === 'Local';

/** Each is cleared when the Service stops needing it, unless the update changes it too. */
const NEEDED_BY: Record<string, Needs> = {
  clusterIP: hasClusterIp,
  clusterIPs: hasClusterIp,
  ipFamilies: hasClusterIp,
  ipFamilyPolicy: hasClusterIp,
  healthCheckNodePort: hasHealthCheck,
  allocateLoadBalancerNodePorts: isBalanced,
  loadBalancerClass: isBalanced,
  externalTrafficPolicy: (spec) => hasNodePorts(spec) || (hasClusterIp(spec) && hasItems(spec.externalIPs)),
};

function serviceSpec(given: JsonObject, old: JsonObject): JsonObject {
  const spec = new Map(Object.entries(given));
  for (const [field, isNeeded] of Object.entries(NEEDED_BY)) {
    if (isNeeded(old) && !isNeeded(given) && isDeepStrictEqual(given[field], old[field])) spec.delete(field);
  }
  // An address that an update leaves out stays, even "None".
  if (hasClusterIp(given) && !given.clusterIP && old.clusterIP) spec.set('clusterIP', old.clusterIP);
  if (spec.get('clusterIP') !== old.clusterIP && isDeepStrictEqual(given.clusterIPs, old.clusterIPs))
    spec.delete('clusterIPs');
  // The server trims the second family by itself.
  if (given.ipFamilyPolicy === 'SingleStack' && isDeepStrictEqual(given.ipFamilies, old.ipFamilies))
    spec.delete('ipFamilies');

  const allocated = new Set(listOf(old.ports).map((port) => mapOf(port).nodePort));
  const ports = listOf(given.ports).map(mapOf);
  const isAllocated = ports.every(({ nodePort }) => !nodePort || allocated.has(nodePort));
  if (hasNodePorts(old) && !hasNodePorts(given) && isAllocated && ports.length > 0) {
    const withoutNodePort = (port: JsonObject): JsonObject =>
      Object.fromEntries(Object.entries(port).filter(([key]) => key !== 'nodePort'));
    spec.set('ports', ports.map(withoutNodePort));
  }
  return Object.fromEntries(spec);
}
