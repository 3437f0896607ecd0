import type { Doubt } from '../pipeline/doubt.js';

/** Completes "only a warning, since". */
export function describeDoubt(doubt: Doubt): string {
  switch (doubt.type) {
    case 'tolerated':
      return 'the server may accept it';
    case 'judged-in-record':
      return 'Helm manages the object';
    case 'known-in-part':
      return 'a patch or values that are not at hand may mend it';
    case 'made-up-name':
      return 'a shorter release name than "release-name" may mend it; give yours with --release';
    case 'catalogue':
      return 'your CRD may be newer than the catalogue; --crds or --cluster tells';
    case 'status':
      return 'status is not for a manifest to set';
    case 'aggregated':
      return 'an aggregated API may not go by its schema';
    case 'idle-hook':
      return 'this hook does not run now';
    case 'hook-writes-crd':
      return 'a hook may change the CRD first';
    case 'client-writes-crd':
      return 'some clients upgrade the CRDs in crds/';
    case 'hook-prepares':
      return 'a hook may prepare the way';
    case 'own-order':
      return 'werf and nelm apply a release in their own way';
    case 'adopts':
      return 'an install that adopts an object updates them all';
    case 'helm-overwrites':
      return 'Helm overwrites it';
    case 'bare-pod':
      return 'the server completes a Pod before it validates it';
    case 'newer':
      return `Kubernetes ${doubt.version} has it; --kube-version, --schemas or --cluster tells whether yours does`;
    case 'mutator':
      return `the mutator ${doubt.name} may mend it`;
    case 'unread':
      return `it depends on ${doubt.what}: ${doubt.reason}`;
    case 'merge-may-mend':
      return 'the merge with the stored object may mend it';
    case 'may-be-unsent':
      return 'Helm sends only what differs from the last manifest';
    case 'unsent':
      return 'Helm sends nothing for this object';
    case 'accepted':
      return 'the server accepts the object in a dry run';
    case 'force':
      return '--force gets past it';
    case 'last-manifest':
      return 'it depends on what the last manifest had';
    case 'gains-rights':
      return 'an earlier object of the release may grant the right';
    case 'newer-cluster':
      return `the cluster is newer than Kubernetes ${doubt.tables}, which this check was read against`;
    case 'stored-already':
      return 'the stored object has it too';
    case 'may-be-stored':
      return 'the stored object may hold it already';
  }
}
