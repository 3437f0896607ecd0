// On the deployer's own machine each write goes to the server as a dry run, and the server outranks the rules.
import type { JsonObject } from '../manifest/json.js';
import { routeOf } from '../manifest/path.js';
import { merge } from '../merge/merge.js';
import { usesServerSideApply } from '../rules/origin.js';
import { isCrd } from '../schema/crd.js';
import { mapOf } from '../validation/builtin/go-values.js';
import { toFound } from './collect.js';
import type { PlannedWrite, Trial } from './deployer.js';
import type { Doubt } from './doubt.js';
import { meetingOf, waysFor } from './judge-stored.js';
import type { Facts, Found, Run } from './run.js';
import { isDeleted, type Write } from './sequence.js';
import { ABSENT, type Stored } from './stored.js';
import { asSent } from './ways.js';

const REPLACED = '--force replaces it whole, without the fields that the server has filled in';

/** Gives nothing for a hook that does not run. `stored` is what the cluster holds now. */
export function plan(
  write: Write,
  stored: Stored,
  mayBePrepared: PlannedWrite['mayBePrepared'],
  run: Run,
): PlannedWrite | undefined {
  const { manifest, kind, isOwnKind, namespace, turn, summary } = write;
  if (manifest === undefined || turn.phase === 'idle') return undefined;
  const isApply = usesServerSideApply(run.set.origin);
  // Helm never deletes a hook that is a CRD.
  const deletes = (one: Write | undefined, policy: string): boolean =>
    one !== undefined && !isCrd(manifest) && isDeleted(one, policy);
  const isRecreated = deletes(write, 'before-hook-creation') || deletes(write.earlier, 'hook-succeeded');
  const body = asSent(write, manifest.object, run);
  const planned: PlannedWrite = {
    ...{ manifest, kind, isOwnKind, namespace, isRecreated, mayBePrepared, body },
    isDeleted: isRecreated || deletes(write, 'hook-succeeded'),
    phase: turn.phase,
    method: isApply ? 'apply' : 'create',
    stored:
      stored.state === 'unread'
        ? { unread: stored.reason }
        : { object: stored.state === 'present' ? stored.object : undefined },
    bodyFor: () => body,
  };
  // Helm 3 leaves an installed CRD as it is, and Helm 4 applies it anew.
  if (turn.phase === 'crds' && isApply) return planned;
  if (turn.phase === 'crds' && stored.state === 'present') return { ...planned, method: 'none' };
  const meeting = meetingOf(write, isRecreated || (summary.hookEvents && !isApply) ? ABSENT : stored, run);
  if (meeting === undefined) return planned;

  const mergedWith = (object: JsonObject): ReturnType<typeof merge> => {
    const fresh = { ...meeting, stored: object };
    const merged = merge({ ...fresh, method: waysFor(write, fresh, run).likely });
    const metadata = {
      ...mapOf(merged.object.metadata),
      resourceVersion: mapOf(object.metadata).resourceVersion,
    };
    return { ...merged, object: { ...merged.object, metadata } };
  };
  const method = waysFor(write, meeting, run).likely;
  if (method.type === 'apply') {
    const isConverted = method.own.some((owner) => !owner.isApply);
    return {
      ...planned,
      method: 'apply',
      converted: isConverted ? mergedWith(meeting.stored).object : undefined,
    };
  }
  const { object, isSent, keyless } = mergedWith(meeting.stored);
  const bodyFor = (changed: JsonObject): JsonObject => mergedWith(changed).object;
  return {
    ...planned,
    method: isSent && keyless === undefined ? method.type : 'none',
    hasNoPatch: keyless !== undefined,
    body: object,
    bodyFor,
  };
}

/** The facts of a write, with what the server answered. */
export function withTrial(write: Write, facts: Facts, planned: PlannedWrite, trial: Trial, run: Run): Facts {
  const local = [...write.item.found, ...facts.found].filter(({ fate }) => fate !== 'tolerated');
  const overruled = (doubt: Doubt): Map<Found, Doubt> => {
    // A dry run leaves nothing behind, so it cannot show that an object is given twice. Nor does it build a patch.
    const isSeen = ({ fate, fault }: Found): boolean =>
      fate !== 'dropped' &&
      fault.type !== 'repeated-object' &&
      !(fate === 'unappliable' && fault.type === 'broken');
    return new Map([...local.filter(isSeen).map((found) => [found, doubt] as const), ...facts.doubts]);
  };

  if (trial.status === 'untried') {
    const doubts =
      planned.method === 'none' && !planned.hasNoPatch ? overruled({ type: 'unsent' }) : facts.doubts;
    return { ...facts, doubts, note: trial.reason && `not tried, since ${trial.reason}` };
  }
  const noted = toFound(trial.noted, run);
  if (trial.status === 'accepted') {
    const found = [...facts.found.filter(({ fault }) => fault.type !== 'conflict'), ...noted];
    return {
      ...facts,
      found,
      doubts: overruled({ type: 'accepted' }),
      proven: new Set(noted),
      note: trial.note,
    };
  }

  const isApply = planned.method === 'apply';
  const suspects = local.filter(({ fate, fault, rule }) => {
    if (trial.isConflict || fault.type === 'conflict') return trial.isConflict && fault.type === 'conflict';
    // A warning must not stand in for the error.
    if (rule.level !== 'error') return false;
    return !trial.isForbidden && (fate !== 'dropped' || (isApply && fault.type === 'undeclared'));
  });
  const explaining = (refusal: Found): Found[] => suspects.filter((found) => isNear(found, refusal));
  const unexplained = noted.filter((refusal) => explaining(refusal).length === 0);
  const proven = new Set([...unexplained, ...noted.flatMap(explaining)]);
  const note = planned.method === 'replace' && !trial.isForbidden ? REPLACED : undefined;
  return { ...facts, found: [...facts.found, ...unexplained], proven, note };
}

// The server names a field by its place in the merged object, and at times the map around it.
function isNear(a: Found, b: Found): boolean {
  const [one, other] = [routeOf(a.path), routeOf(b.path)];
  return one.startsWith(other) || other.startsWith(one);
}
