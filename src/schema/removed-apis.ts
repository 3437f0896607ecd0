type Removal = [apiVersion: RegExp, kind: RegExp, removedIn: string, replacement: string];

const ANY = /./;

// From the Kubernetes Deprecated API Migration Guide. The first match wins.
const REMOVALS: readonly Removal[] = [
  [/^(extensions|policy)\/v1beta1$/, /^PodSecurityPolicy$/, '1.25', 'Pod Security Admission'],
  [/^extensions\/v1beta1$/, /^NetworkPolicy$/, '1.16', 'networking.k8s.io/v1'],
  [/^(extensions|networking\.k8s\.io)\/v1beta1$/, /^Ingress(Class)?$/, '1.22', 'networking.k8s.io/v1'],
  [/^(extensions\/v1beta1|apps\/v1beta[12])$/, ANY, '1.16', 'apps/v1'],
  [/^admissionregistration\.k8s\.io\/v1beta1$/, /WebhookConfiguration$/, '1.22', 'v1'],
  [/^(apiextensions|apiregistration|scheduling)\.k8s\.io\/v1beta1$/, ANY, '1.22', 'v1'],
  [/^(authentication|(rbac\.)?authorization)\.k8s\.io\/v1beta1$/, ANY, '1.22', 'v1'],
  [/^(certificates|coordination)\.k8s\.io\/v1beta1$/, /^(CertificateSigningRequest|Lease)$/, '1.22', 'v1'],
  [/^storage\.k8s\.io\/v1beta1$/, /^(CSIDriver|CSINode|StorageClass|VolumeAttachment)$/, '1.22', 'v1'],
  [/^(batch|policy|(discovery|events|node)\.k8s\.io)\/v1beta1$/, ANY, '1.25', 'v1'],
  [/^autoscaling\/v2beta1$/, ANY, '1.25', 'v2'],
  [/^autoscaling\/v2beta2$/, ANY, '1.26', 'v2'],
  [/^flowcontrol\.apiserver\.k8s\.io\/v1beta1$/, ANY, '1.26', 'v1'],
  [/^storage\.k8s\.io\/v1beta1$/, /^CSIStorageCapacity$/, '1.27', 'v1'],
  [/^flowcontrol\.apiserver\.k8s\.io\/v1beta2$/, ANY, '1.29', 'v1'],
  [/^flowcontrol\.apiserver\.k8s\.io\/v1beta3$/, ANY, '1.32', 'v1'],
];

export function describeRemoval(apiVersion: string, kind: string): string | undefined {
  const removal = REMOVALS.find(([versions, kinds]) => versions.test(apiVersion) && kinds.test(kind));
  if (removal === undefined) return undefined;
  const [, , removedIn, replacement] = removal;
  const successor = /^v\d$/.test(replacement) ? apiVersion.replace(/[^/]+$/, replacement) : replacement;
  return `${apiVersion} was removed by Kubernetes ${removedIn}; use ${successor}`;
}
