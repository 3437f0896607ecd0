// The ways in which a write over a stored object may go. The record hides Helm's flags and the last manifest.
import { FLUX_MANAGER } from '../helm/installer.js';
import { isObject, parseJson, stringAt, type Json, type JsonObject } from '../manifest/json.js';
import { leastApplied, mostApplied } from '../merge/last-applied.js';
import type { Method } from '../merge/merge.js';
import { ownersAt, ownersOf, type Owner } from '../merge/owners.js';
import { installerOf, operationOf, usesServerSideApply, type Origin } from '../rules/origin.js';
import type { Kind } from '../schema/kind.js';
import type { Schema } from '../schema/schema.js';
import { mapOf } from '../validation/builtin/go-values.js';
import { LAST_APPLIED, RELEASE_NAME } from '../manifest/annotations.js';
import type { Doubt } from './doubt.js';
import type { HelmFlags } from './deployer.js';
import type { Run } from './run.js';
import type { Write } from './sequence.js';

export interface Way {
  method: Method;
  /** For a finding that does not hold if the write goes this way. */
  doubt: Doubt;
  isOnlyForFrozen?: boolean;
}

export interface Ways {
  /** As Helm goes with no flag. */
  likely: Method;
  others: Way[];
  /** The fields that were surely applied last. Absent where nothing tells, and then nothing is said of the merge. */
  previous: JsonObject | undefined;
  /** The entries of `managedFields` that are not the release's. */
  rivals: Owner[];
}

/** One manifest over the object that is stored, by the cluster's own schema. */
export interface Meeting {
  kind: Kind;
  schema: Schema;
  written: JsonObject;
  stored: JsonObject;
}

const FORCE: Way = { method: { type: 'replace' }, doubt: { type: 'force' } };
const UNKNOWN: Doubt = { type: 'last-manifest' };

/** The manifest as Helm sends it. */
export function asSent({ namespace, turn, kind }: Write, object: JsonObject, { set }: Run): JsonObject {
  const metadata = new Map(Object.entries(mapOf(object.metadata)));
  if (namespace !== undefined) metadata.set('namespace', namespace);
  else if (kind?.namespaced === false) metadata.delete('namespace');
  if (turn.phase === 'object' && installerOf(set.origin) !== undefined) {
    const ofRelease = {
      [RELEASE_NAME]: set.release ?? '',
      'meta.helm.sh/release-namespace': set.namespace ?? '',
    };
    metadata.set('labels', { ...asTexts(metadata.get('labels')), 'app.kubernetes.io/managed-by': 'Helm' });
    metadata.set('annotations', { ...asTexts(metadata.get('annotations')), ...ofRelease });
  }
  return { ...object, metadata: Object.fromEntries(metadata) };
}

// Helm reads a null label or annotation as empty text when it adds its own.
function asTexts(map: Json | undefined): JsonObject {
  return Object.fromEntries(Object.entries(mapOf(map)).map(([key, value]) => [key, value ?? '']));
}

/** The release's entries are those of the manager that owns Helm's annotation, if that is this installer. */
function ownershipOf(
  { stored, written, schema }: Meeting,
  origin: Origin,
): { own: Owner[]; rivals: Owner[] } {
  const client = installerOf(origin)?.manager;
  // Helm writes its record as "Helm", and its objects under the name of the program.
  const isInstaller = ({ manager }: Owner): boolean =>
    manager === client ||
    (/helm/i.test(manager) && client !== FLUX_MANAGER && (manager !== FLUX_MANAGER || client === undefined));
  const all = ownersOf(stored);
  const manager = ownersAt(all, stored, schema, ['metadata', 'annotations', RELEASE_NAME]).find(
    isInstaller,
  )?.manager;
  const own = all.filter((owner) => owner.manager === manager && owner.subresource === undefined);
  const rivals = all.filter((owner) => !own.includes(owner));
  const isUsable =
    installerOf(origin)?.engine !== 'nelm' &&
    own.every(({ apiVersion }) => apiVersion === written.apiVersion);
  return { own: isUsable ? own : [], rivals };
}

export function waysOf(meeting: Meeting, run: Run): Ways {
  const { origin } = run.set;
  const { own, rivals } = ownershipOf(meeting, origin);
  const isInstall = operationOf(origin) === 'install';
  if (usesServerSideApply(origin)) return waysToApply(meeting, own, rivals, isInstall);

  const { stored, written, kind, schema } = meeting;
  const removingNothing: Method = { type: 'patch', previous: {}, isThreeWay: true };
  if (isInstall || own.length === 0)
    return { likely: removingNothing, others: [FORCE], previous: isInstall ? written : undefined, rivals };
  const previous = leastApplied(stored, kind, schema, own);
  const others: Way[] = [
    FORCE,
    { method: { type: 'patch', previous: mostApplied(stored, schema, own) } as const, doubt: UNKNOWN },
  ];
  // The manager's entry outlives the manifest that made it, as after an uninstall that kept the object.
  const isOlder = isOlderThanRelease(stored, origin);
  const isKept = [stored, written].some((one) =>
    stringAt(one, 'metadata', 'annotations', 'helm.sh/resource-policy'),
  );
  if (isOlder || isKept || kind.kind === 'PersistentVolumeClaim')
    others.push({ method: removingNothing, doubt: UNKNOWN, isOnlyForFrozen: !isOlder });
  return { likely: { type: 'patch', previous }, others, previous, rivals };
}

function waysToApply({ stored, schema }: Meeting, own: Owner[], rivals: Owner[], isInstall: boolean): Ways {
  const applied = own.filter(({ isApply }) => isApply);
  const updated = own.filter(({ isApply }) => !isApply);
  const unconverted: Method = { type: 'apply', own: applied, others: [...rivals, ...updated] };
  if (isInstall)
    return { likely: unconverted, others: [], previous: mostApplied(stored, schema, applied), rivals };
  if (own.length === 0)
    return { likely: unconverted, others: [{ ...FORCE, doubt: UNKNOWN }], previous: undefined, rivals };
  // Coming from client-side apply, Helm first makes its `Update` entry an `Apply` one.
  const others = applied.length > 0 && updated.length > 0 ? [{ method: unconverted, doubt: UNKNOWN }] : [];
  return {
    likely: { type: 'apply', own, others: rivals },
    others,
    previous: mostApplied(stored, schema, own),
    rivals,
  };
}

function isOlderThanRelease(stored: JsonObject, origin: Origin): boolean {
  const first = origin.type === 'release' ? origin.release.info.first_deployed : undefined;
  // The object's time is cut to whole seconds.
  return (
    Date.parse(stringAt(stored, 'metadata', 'creationTimestamp') ?? '') + 1000 <= Date.parse(first ?? '')
  );
}

/** On the deployer's own machine there is one way. `last` is the object in the last manifest, if that had it. */
export function exactWay(meeting: Meeting, last: JsonObject | undefined, flags: HelmFlags, run: Run): Ways {
  const { origin } = run.set;
  const only = (likely: Method, previous: JsonObject): Ways => ({ likely, others: [], previous, rivals: [] });
  if (installerOf(origin) === undefined) {
    const annotation = parseJson(stringAt(meeting.stored, 'metadata', 'annotations', LAST_APPLIED) ?? '');
    if (isObject(annotation))
      return only({ type: 'patch', previous: annotation, isThreeWay: true }, annotation);
    return only(
      { type: 'apply', own: ownersOf(meeting.stored).filter(({ isApply }) => isApply), others: [] },
      {},
    );
  }
  if (usesServerSideApply(origin)) return { ...waysOf(meeting, run), others: [], previous: last ?? {} };
  if (flags.force) return only({ type: 'replace' }, last ?? {});
  const previous = last ?? meeting.written;
  return only(
    { type: 'patch', previous, isThreeWay: flags.takeOwnership && operationOf(origin) === 'install' },
    previous,
  );
}
