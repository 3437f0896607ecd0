import { formatPath } from '../manifest/path.js';
import { installerOf, isValidated, operationOf } from '../rules/origin.js';
import type { Kind } from '../schema/kind.js';
import { newerWithApi, newerWithField } from '../schema/newer.js';
import { isValidationFate } from '../validation/refusal.js';
import { mayBeNewerThanCatalogue } from './catalogue-doubt.js';
import { isNeverRead } from './cluster-view.js';
import { isIdleHook } from './hooks.js';
import type { Found, Inspected, Run } from './run.js';

/** Why an error is only a warning. `report/doubts.ts` puts it in words. */
export type Doubt =
  | {
      type:
        | 'tolerated'
        | 'judged-in-record'
        | 'known-in-part'
        | 'made-up-name'
        | 'catalogue'
        | 'idle-hook'
        | 'status'
        | 'aggregated'
        | 'hook-writes-crd'
        | 'client-writes-crd'
        | 'hook-prepares'
        | 'own-order'
        | 'adopts'
        | 'helm-overwrites'
        | 'bare-pod'
        | 'stored-already'
        | 'may-be-stored'
        | 'merge-may-mend';
    }
  | { type: 'newer'; version: string }
  | { type: 'mutator'; name: string }
  | { type: 'unread'; what: 'the mutators' | 'the namespace' | 'the stored object'; reason: string };

const SET_BY_HELM = new Set([
  'metadata.labels.app.kubernetes.io/managed-by',
  'metadata.annotations.meta.helm.sh/release-name',
  'metadata.annotations.meta.helm.sh/release-namespace',
]);

/** Only what is certain to be lost or refused may deny. What `confirm` has not read yet casts no doubt. */
export function doubtOf(found: Found, item: Inspected, run: Run): Doubt | undefined {
  const { manifest, summary, kind } = item;
  const { origin, trustIn } = run.set;
  if (found.fate === 'tolerated') return { type: 'tolerated' };
  if (isValidated(origin) && origin.byHelm) return { type: 'judged-in-record' };
  if (manifest && trustIn?.(manifest, found) === 'unsure') return { type: 'known-in-part' };
  if (manifest && run.set.restsOnName?.(manifest, found)) return { type: 'made-up-name' };
  if (isIdleHook(summary?.hookEvents, operationOf(origin))) return { type: 'idle-hook' };
  if (kind === undefined) return undefined;
  return (
    doubtAboutSchema(found, item, kind, run) ??
    doubtAboutVersion(found, item, kind) ??
    doubtAboutOrder(found, item, run) ??
    (isValidationFate(found.fate)
      ? (doubtAboutMutation(found, item, kind, run) ?? doubtAboutStored(found, item, kind, run))
      : undefined)
  );
}

function doubtAboutSchema(
  found: Found,
  item: Inspected,
  kind: Kind,
  { set: { origin } }: Run,
): Doubt | undefined {
  if (found.path[0] === 'status') {
    const isDiscarded =
      kind.source !== 'crd' ||
      kind.versions.some(({ name, hasStatus }) => hasStatus && name === item.summary?.type.version);
    if (isDiscarded || found.fate === 'dropped') return { type: 'status' };
  }
  if (kind.source === 'aggregated') return { type: 'aggregated' };
  if (kind.source !== 'crd') return undefined;
  if (mayBeNewerThanCatalogue(found, item.found, kind)) return { type: 'catalogue' };
  if (item.hooks?.writeCrd(kind)) return { type: 'hook-writes-crd' };
  // A record holds the chart's own crds/, and not those of its subcharts.
  const hasUnseenCrds =
    origin.type === 'release' &&
    origin.installer?.engine === 'nelm' &&
    Boolean(
      origin.release.chart?.metadata?.dependencies?.length || item.subject.template?.includes('charts/'),
    );
  return found.byInstalledCrd || (hasUnseenCrds && !item.isOwnKind)
    ? { type: 'client-writes-crd' }
    : undefined;
}

function doubtAboutVersion({ fault, path }: Found, { summary }: Inspected, kind: Kind): Doubt | undefined {
  const served = summary?.type.version ?? '';
  const version =
    fault.type === 'undeclared' ? newerWithField(kind, served, path) : newerWithApi(kind, served);
  return version === undefined ? undefined : { type: 'newer', version };
}

// These rest on the state of the cluster at the moment when the object is applied.
function doubtAboutOrder(
  { fault }: Found,
  { hooks, namespaceUnread, releaseAdopts }: Inspected,
  { set }: Run,
): Doubt | undefined {
  if (fault.type !== 'immutable' && fault.type !== 'no-namespace' && fault.type !== 'repeated-object')
    return undefined;
  if (installerOf(set.origin)?.engine === 'nelm') return { type: 'own-order' };
  if (fault.type === 'repeated-object') return releaseAdopts ? { type: 'adopts' } : undefined;
  if (hooks?.runFirst) return { type: 'hook-prepares' };
  const isUnread = fault.type === 'no-namespace' && namespaceUnread !== undefined;
  return isUnread ? { type: 'unread', what: 'the namespace', reason: namespaceUnread } : undefined;
}

function doubtAboutMutation(
  { path }: Found,
  { summary, subject, mutator }: Inspected,
  kind: Kind,
  { set }: Run,
): Doubt | undefined {
  const isAppliedByHelm =
    (set.origin.type === 'release' || subject.template !== undefined) && !summary?.hookEvents;
  if (isAppliedByHelm && SET_BY_HELM.has(formatPath(path))) return { type: 'helm-overwrites' };
  if (kind.group === '' && kind.kind === 'Pod') return { type: 'bare-pod' };
  if (mutator === undefined) return undefined;
  return 'name' in mutator
    ? { type: 'mutator', name: mutator.name }
    : { type: 'unread', what: 'the mutators', reason: mutator.unread };
}

function doubtAboutStored(found: Found, { stored }: Inspected, kind: Kind, { set }: Run): Doubt | undefined {
  if (stored === undefined || stored.state === 'absent' || found.fault.type === 'immutable') return undefined;
  const isMendable = found.fate === 'refused-unless-merged';
  // An update lets an unchanged invalid value through, but not in metadata.
  const mayBeHeld =
    found.path[0] !== 'metadata' && (stored.state === 'present' || operationOf(set.origin) === 'upgrade');
  if (kind.source === 'crd') {
    if (mayBeHeld && kind.generation !== 1) return { type: 'may-be-stored' };
    if (!isMendable) return undefined;
    if (stored.state === 'present') return { type: 'merge-may-mend' };
  }
  if (stored.state === 'unread') {
    const dependsOnIt = isMendable || (mayBeHeld && !isNeverRead(kind));
    return dependsOnIt ? { type: 'unread', what: 'the stored object', reason: stored.reason } : undefined;
  }
  if (stored.held.has(found)) return { type: 'stored-already' };
  return isMendable && stored.mended.has(found) ? { type: 'merge-may-mend' } : undefined;
}
