import { formatPath } from '../manifest/path.js';
import { installerOf, isValidated } from '../rules/origin.js';
import type { Kind } from '../schema/kind.js';
import { minorOf, TABLES_READ_AGAINST } from '../schema/kube-versions.js';
import { newerWithApi, newerWithField } from '../schema/newer.js';
import { isValidationFate } from '../validation/refusal.js';
import { mayBeNewerThanCatalogue } from './catalogue-doubt.js';
import type { Doubt } from './doubt.js';
import type { Facts, Found, HookPower, Inspected, InspectedObject, Run } from './run.js';

const SET_BY_HELM = new Set([
  'metadata.labels.app.kubernetes.io/managed-by',
  'metadata.annotations.meta.helm.sh/release-name',
  'metadata.annotations.meta.helm.sh/release-namespace',
]);

/** Only what is certain to be lost or refused may deny. */
export function doubtOf(found: Found, item: Inspected, facts: Facts, run: Run): Doubt | undefined {
  const { object } = item;
  const { origin, trustIn, restsOnName } = run.set;
  const { manifest, kind } = object ?? {};
  if (found.fate === 'tolerated') return { type: 'tolerated' };
  if (isValidated(origin) && origin.byHelm) return { type: 'judged-in-record' };
  if (manifest && trustIn?.(manifest, found) === 'unsure') return { type: 'known-in-part' };
  if (facts.proven.has(found)) return undefined;
  if (manifest && restsOnName?.(manifest, found)) return { type: 'made-up-name' };
  const isSkipped = run.deployer?.flags.noHooks && object?.summary.hookEvents;
  if (object?.turn.phase === 'idle' || isSkipped) return { type: 'idle-hook' };
  if (object === undefined || kind === undefined || found.fault.type === 'forbidden')
    return facts.doubts.get(found);
  return (
    doubtAboutSchema(found, item, kind, run) ??
    doubtAboutVersion(found, object, kind) ??
    doubtAboutOrder(found, object, facts, run) ??
    (isValidationFate(found.fate) ? doubtAboutMutation(found, item, facts, run) : undefined) ??
    facts.doubts.get(found)
  );
}

/** What a hook would have to do for the finding not to hold. */
export function powersBehind({ fault, isOfUpdate }: Found, { kind }: InspectedObject): HookPower[] {
  if (fault.type === 'no-namespace') return ['make-namespace'];
  if (fault.type === 'immutable') return ['delete'];
  if (isOfUpdate) return ['delete', 'patch'];
  return kind?.source === 'crd' && fault.type !== 'repeated-object' && fault.type !== 'forbidden'
    ? ['write-crd']
    : [];
}

/** Whether an answer of the cluster could still lower it. */
export function restsOnFacts(found: Found, object: InspectedObject): boolean {
  return (
    isValidationFate(found.fate) || found.fate === 'unappliable' || powersBehind(found, object).length > 0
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
      kind.versions.some(({ name, hasStatus }) => hasStatus && name === item.object?.summary.type.version);
    if (isDiscarded || found.fate === 'dropped') return { type: 'status' };
  }
  if (kind.source === 'aggregated') return { type: 'aggregated' };
  if (kind.source !== 'crd') return undefined;
  if (mayBeNewerThanCatalogue(found, item.found, kind)) return { type: 'catalogue' };
  // A record holds the chart's own crds/, and not those of its subcharts.
  const hasUnseenCrds =
    origin.type === 'release' &&
    origin.installer?.engine === 'nelm' &&
    Boolean(
      origin.release.chart?.metadata?.dependencies?.length || item.subject.template?.includes('charts/'),
    );
  return found.byInstalledCrd || (hasUnseenCrds && !item.object?.isOwnKind)
    ? { type: 'client-writes-crd' }
    : undefined;
}

function doubtAboutVersion(
  { fault, path, byTable }: Found,
  { summary }: InspectedObject,
  kind: Kind,
): Doubt | undefined {
  if (byTable && minorOf(kind.server?.version) > minorOf(TABLES_READ_AGAINST))
    return { type: 'newer-cluster', tables: TABLES_READ_AGAINST };
  const served = summary.type.version;
  const version =
    fault.type === 'undeclared' ? newerWithField(kind, served, path) : newerWithApi(kind, served);
  return version === undefined ? undefined : { type: 'newer', version };
}

// These rest on the state of the cluster at the moment when the object is applied.
function doubtAboutOrder(
  found: Found,
  object: InspectedObject,
  facts: Facts,
  { set }: Run,
): Doubt | undefined {
  const { fault } = found;
  const isOfState = found.isOfUpdate || fault.type === 'no-namespace' || fault.type === 'repeated-object';
  if (isOfState && installerOf(set.origin)?.engine === 'nelm') return { type: 'own-order' };
  const power = powersBehind(found, object).find((one) => facts.hookMay.has(one));
  if (power !== undefined) return { type: power === 'write-crd' ? 'hook-writes-crd' : 'hook-prepares' };
  // Of two copies that differ, one is lost even where the install succeeds.
  const isAdopting =
    facts.adoption === 'seen' || (facts.adoption === 'possible' && 'isSame' in fault && fault.isSame);
  return fault.type === 'repeated-object' && isAdopting ? { type: 'adopts' } : undefined;
}

function doubtAboutMutation(
  { path }: Found,
  { object, subject }: Inspected,
  { mutator }: Facts,
  { set }: Run,
): Doubt | undefined {
  const isAppliedByHelm =
    (set.origin.type === 'release' || subject.template !== undefined) && !object?.summary.hookEvents;
  if (isAppliedByHelm && SET_BY_HELM.has(formatPath(path))) return { type: 'helm-overwrites' };
  if (subject.apiVersion === 'v1' && subject.kind === 'Pod') return { type: 'bare-pod' };
  if ('unread' in mutator) return { type: 'unread', what: 'the mutators', reason: mutator.unread };
  return mutator.value === undefined ? undefined : { type: 'mutator', name: mutator.value };
}
