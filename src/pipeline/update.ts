// Judges a write of a built-in object over a stored one: the rules run on each object that the server may get.
import type { JsonObject } from '../manifest/json.js';
import type { Manifest } from '../manifest/manifest.js';
import { memoise } from '../manifest/memoise.js';
import { routeOf } from '../manifest/path.js';
import { merge, type Merged, type Method } from '../merge/merge.js';
import { keyedPath, pathInManifest } from '../merge/structure.js';
import type { Problem } from '../rules/problem.js';
import { isValidationFate } from '../validation/refusal.js';
import type { Doubt } from './doubt.js';
import { refusalsIn } from './inspect.js';
import type { Found, Run } from './run.js';
import type { Meeting, Ways } from './ways.js';

/** What a stored object means for a write. */
export interface Judged {
  /** What the manifest alone does not show. */
  found: Found[];
  /** For those and for the manifest's refusals: why one may not hold. */
  doubts: Map<Found, Doubt>;
}

interface MergeFindings {
  merged: Merged;
  /** By what identifies a finding in every way that the write may go. */
  found: Map<string, Found>;
}

const FROM_STORED = {
  type: 'advice',
  text: 'the stored object brings this into the merge; first make the same change there, as with kubectl edit',
} as const;

/** `refusals` are those of the manifest alone. */
export function judgeUpdate(
  manifest: Manifest,
  refusals: readonly Found[],
  meeting: Meeting,
  ways: Ways,
  run: Run,
): Judged {
  const { kind, schema, written, stored } = meeting;
  const keyOf = ({ rule, fault, path }: Found, object: JsonObject): string =>
    JSON.stringify([
      rule.id,
      fault.type === 'immutable' ? fault.field : [gist(fault), keyedPath(object, schema, path)],
    ]);

  const resultOf = memoise((method: Method): MergeFindings => {
    const merged = merge({ ...meeting, method });
    const found = new Map<string, Found>();
    const inspection = { manifest, kind, schema, origin: run.set.origin };
    const update = { written, stored, method, merged, previous: ways.previous };
    for (const rule of run.policy.rules)
      rule.onUpdate?.(
        (problem) => found.set(keyOf({ ...problem, rule }, written), { ...problem, rule }),
        inspection,
        update,
      );
    // What is not sent is not validated.
    for (const refusal of merged.isSent ? refusalsIn({ ...manifest, object: merged.object }, kind, run) : [])
      found.set(keyOf(refusal, merged.object), refusal);
    return { merged, found };
  });
  // An update lets some unchanged values through. An entry may have moved in its list since it was stored.
  const anywhere = ({ rule, fault, path }: Found): string => `${rule.id} ${fault.type} ${routeOf(path)}`;
  const heldBy = memoise(
    (object: JsonObject) => new Set(refusalsIn({ ...manifest, object }, kind, run).map(anywhere)),
  );

  const doubtAbout = (found: Found, key: string): Doubt | undefined => {
    const holds = (method: Method): boolean =>
      resultOf(method).merged.keyless !== undefined || resultOf(method).found.has(key);
    const isFrozen = found.fault.type === 'immutable';
    if (!isFrozen && isValidationFate(found.fate) && heldBy(stored).has(anywhere(found)))
      return { type: 'stored-already' };
    if (!holds(ways.likely)) return { type: 'merge-may-mend' };
    return ways.others.find(({ method, isOnlyForFrozen }) => (isFrozen || !isOnlyForFrozen) && !holds(method))
      ?.doubt;
  };

  const judged: Judged = { found: [], doubts: new Map() };
  const own = new Set<string>();
  for (const refusal of refusals) {
    const key = keyOf(refusal, manifest.object);
    own.add(key);
    const doubt = doubtAbout(refusal, key);
    if (doubt !== undefined) judged.doubts.set(refusal, doubt);
  }
  const { merged, found } = resultOf(ways.likely);
  const isFrozen = [...found.values()].some(({ fault }) => fault.type === 'immutable');
  for (const [key, one] of merged.keyless ? keylessIn(merged.keyless, refusals, run) : found) {
    if (own.has(key)) continue;
    const isOfMerge = one.rule.onUpdate === undefined && merged.keyless === undefined;
    const doubt = merged.keyless ? ways.others[0]?.doubt : doubtAbout(one, key);
    const isUnknown = ways.previous === undefined && (doubt !== undefined || one.fault.type === 'conflict');
    if (
      isUnknown ||
      (isOfMerge && (isFrozen || one.path[0] === 'status' || doubt?.type === 'stored-already'))
    )
      continue;
    const path = one.rule.onUpdate ? one.path : pathInManifest(written, merged.object, schema, one.path);
    const shown = {
      ...one,
      path,
      isOfUpdate: true,
      hint: isOfMerge && refusals.length === 0 ? () => FROM_STORED : one.hint,
    };
    judged.found.push(shown);
    if (doubt !== undefined) judged.doubts.set(shown, doubt);
  }
  return judged;
}

/** A fault without the indexes that a merge may move. */
function gist(fault: Problem['fault']): unknown {
  return fault.type === 'repeated-entry' ? fault.keys : fault;
}

/** Helm fails before it sends anything. A refusal in the same list says why already. */
function keylessIn(
  { path, key }: NonNullable<Merged['keyless']>,
  refusals: readonly Found[],
  run: Run,
): [string, Found][] {
  const rule = run.policy.rules.find(({ id }) => id === 'broken-rule');
  if (rule === undefined || refusals.some((refusal) => routeOf(refusal.path).startsWith(routeOf(path))))
    return [];
  const fault = {
    type: 'broken',
    rule: `a client-side upgrade needs a ${key} in each entry, stored ones too`,
  } as const;
  const hint = {
    type: 'advice',
    text: 'leave the empty entry out, and take it out of the stored object',
  } as const;
  return [['keyless', { rule, path, fault, fate: 'unappliable', hint: () => hint }]];
}

/** Whether Helm sends a patch whatever its last manifest had. */
export function isCertainChange(meeting: Meeting): boolean {
  return (
    meeting.kind.source === 'builtin' && merge({ ...meeting, method: { type: 'patch', previous: {} } }).isSent
  );
}
