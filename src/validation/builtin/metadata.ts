import type { Json, JsonObject } from '../../manifest/json.js';
import { groupKindOf } from '../../manifest/manifest.js';
import {
  dnsLabel,
  dnsSubdomain,
  dnsSubdomainUpTo,
  inAnyCase,
  labelValue,
  pathSegment,
  qualifiedName,
} from '../syntax/names.js';
import { matching, oneOf, type Syntax } from '../syntax/syntax.js';
import { forEachMap, hasItems, listOf, mapOf, textOf } from './go-values.js';
import { each, labels, required, type Area, type Broken, type Candidate } from './table.js';

const MAX_ANNOTATION_BYTES = 256 * 1024;
const STANDARD_FINALIZERS: readonly Json[] = ['kubernetes', 'orphan', 'foregroundDeletion'];

const RBAC = 'rbac.authorization.k8s.io';

/** Every other built-in kind's name need only fit in a URL. */
const NAMES = new Map<string, Syntax>([
  ['/Namespace', dnsLabel],
  ['/Service', dnsLabel],
  ['apps/StatefulSet', dnsLabel],
  ['batch/CronJob', dnsSubdomainUpTo(52)],
  ...[
    ...['ConfigMap', 'Endpoints', 'LimitRange', 'Node', 'PersistentVolume', 'PersistentVolumeClaim', 'Pod'],
    ...['PodTemplate', 'ReplicationController', 'ResourceQuota', 'Secret', 'ServiceAccount'],
  ].map((kind) => [`/${kind}`, dnsSubdomain] as const),
  ...[
    'admissionregistration.k8s.io/MutatingWebhookConfiguration',
    'admissionregistration.k8s.io/ValidatingWebhookConfiguration',
    'admissionregistration.k8s.io/ValidatingAdmissionPolicy',
    'admissionregistration.k8s.io/ValidatingAdmissionPolicyBinding',
    'apiextensions.k8s.io/CustomResourceDefinition',
    'apps/ControllerRevision',
    'apps/DaemonSet',
    'apps/Deployment',
    'apps/ReplicaSet',
    'autoscaling/HorizontalPodAutoscaler',
    'batch/Job',
    'coordination.k8s.io/Lease',
    'discovery.k8s.io/EndpointSlice',
    'flowcontrol.apiserver.k8s.io/FlowSchema',
    'flowcontrol.apiserver.k8s.io/PriorityLevelConfiguration',
    'networking.k8s.io/Ingress',
    'networking.k8s.io/IngressClass',
    'networking.k8s.io/NetworkPolicy',
    'networking.k8s.io/ServiceCIDR',
    'node.k8s.io/RuntimeClass',
    'resource.k8s.io/DeviceClass',
    'resource.k8s.io/ResourceClaim',
    'resource.k8s.io/ResourceClaimTemplate',
    'resource.k8s.io/ResourceSlice',
    'scheduling.k8s.io/PriorityClass',
    'storage.k8s.io/CSIDriver',
    'storage.k8s.io/CSINode',
    'storage.k8s.io/CSIStorageCapacity',
    'storage.k8s.io/StorageClass',
    'storage.k8s.io/VolumeAttachment',
    'storage.k8s.io/VolumeAttributesClass',
  ].map((kind) => [kind, dnsSubdomain] as const),
]);

export function nameSyntaxOf({ kind }: Candidate): Syntax {
  return kind.source === 'crd' ? dnsSubdomain : (NAMES.get(groupKindOf(kind)) ?? pathSegment);
}

/** The server keeps 58 characters of the prefix, and adds five. */
export const generatedName = (prefix: string): string => `${prefix.slice(0, 58)}xxxxx`;

const annotationKey = inAnyCase(qualifiedName);

export function bytesIn(map: Json | undefined, withKeys: boolean): number {
  const entries = mapOf(map);
  let bytes = 0;
  for (const key in entries) bytes += Buffer.byteLength(textOf(entries[key])) + (withKeys ? key.length : 0);
  return bytes;
}

const annotationSize: Syntax = {
  demand: 'hold at most 256 KiB',
  accepts: (annotations) => bytesIn(annotations, true) <= MAX_ANNOTATION_BYTES,
};

export function finalizersHaveDomains(finalizers: Json | undefined, broken: Broken): void {
  listOf(finalizers).forEach((name, index) => {
    if (textOf(name).includes('/') || STANDARD_FINALIZERS.includes(name)) return;
    broken('a finalizer needs a prefix such as "example.com/"', 'finalizers', index);
  });
}

function objectMeta(metadata: JsonObject, broken: Broken, { kind }: Candidate): void {
  const finalizers = listOf(metadata.finalizers);
  if (finalizers.includes('orphan') && finalizers.includes('foregroundDeletion')) {
    broken('the finalizers orphan and foregroundDeletion exclude each other', 'finalizers');
  }
  if (
    finalizers.length > 0 &&
    DEMANDS_FINALIZER_DOMAINS.test(groupKindOf(kind)) &&
    kind.source === 'builtin'
  ) {
    finalizersHaveDomains(metadata.finalizers, broken);
  }
  // The server removes repeated references first.
  let controller: Json | undefined;
  forEachMap(metadata.ownerReferences, (owner, index) => {
    if (owner.controller !== true) return;
    controller ??= owner.uid;
    if (owner.uid !== controller) broken('only one owner may be the controller', 'ownerReferences', index);
  });
}

const DEMANDS_FINALIZER_DOMAINS = new RegExp(`^(/(?!Event)|(apps|batch|autoscaling|${RBAC})/)`);

/** Label and node selectors share this. */
export function valuesFitOperator({ operator, values }: JsonObject, broken: Broken): void {
  if ((operator === 'In' || operator === 'NotIn') && !hasItems(values)) {
    broken('the operators In and NotIn need values', 'values');
  }
  if ((operator === 'Exists' || operator === 'DoesNotExist') && hasItems(values)) {
    broken('the operators Exists and DoesNotExist take no values', 'values');
  }
}

export const metadata: Area = {
  package: 'io.k8s.apimachinery.pkg.apis.meta.v1',
  fields: {
    ObjectMeta: {
      labels,
      annotations: { ...annotationSize, keys: annotationKey },
      finalizers: each(qualifiedName),
    },
    OwnerReference: {
      apiVersion: required(matching('be a version, or a group and a version', /^([^/]*\/)?[^/]+$/)),
      kind: required(),
      name: required(),
      uid: required(),
    },
    LabelSelector: { matchLabels: labels },
    LabelSelectorRequirement: {
      key: required(qualifiedName),
      operator: required(oneOf('In', 'NotIn', 'Exists', 'DoesNotExist')),
      values: each(labelValue),
    },
  },
  rules: { ObjectMeta: objectMeta, LabelSelectorRequirement: valuesFitOperator },
};
