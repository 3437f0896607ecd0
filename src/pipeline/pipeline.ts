import { builtinKinds } from '../schema/bundled.js';
import type { KindDefinition } from '../schema/kind.js';
import { collectNoted } from './collect.js';
import { confirm } from './confirm.js';
import { decide } from './decide.js';
import { inspectSet } from './inspect-set.js';
import { inspect } from './inspect.js';
import { aimedAt, type ManifestSet } from './read.js';
import { resolve } from './resolve.js';
import type { Inspected, Run, Setting } from './run.js';
import type { Verdict } from './verdict.js';

/** One verdict for each document, in their order, and one for values that have a finding. */
export async function checkSet(set: ManifestSet, setting: Setting): Promise<Verdict[]> {
  let kinds: KindDefinition[] | undefined;
  const run: Run = {
    ...setting,
    set: aimedAt(setting.target, set),
    kept: { errors: 0, others: 0 },
    builtinKinds: () => (kinds ??= builtinKinds()),
  };
  const inspected: Inspected[] = [];
  for await (const resolved of resolve(run)) inspected[resolved.index] = inspect(resolved, run);
  const confirmed = await confirm(inspectSet(inspected, run), run);
  for (const { place, ...noted } of set.noted ?? []) {
    const item: Inspected = { subject: { ...place, release: set.release }, found: [] };
    collectNoted([noted], item, run);
    confirmed.push(item);
  }
  return confirmed.map((item) => decide(item, run));
}
