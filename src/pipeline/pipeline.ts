import { builtinKinds } from '../schema/bundled.js';
import type { KindDefinition } from '../schema/kind.js';
import { toFound } from './collect.js';
import { confirmSchemas } from './confirm-schemas.js';
import { confirm } from './confirm.js';
import { decide } from './decide.js';
import { inspectSet } from './inspect-set.js';
import { inspect, toInspected } from './inspect.js';
import { patienceUntil } from './patience.js';
import { aimedAt, type ManifestSet } from './read.js';
import { resolve } from './resolve.js';
import type { Inspected, Run, Setting } from './run.js';
import { byIdentity } from './sequence.js';
import type { Verdict } from './verdict.js';

/** One verdict for each document, in their order, and one for values that have a finding. */
export async function checkSet(given: ManifestSet, setting: Setting): Promise<Verdict[]> {
  let kinds: KindDefinition[] | undefined;
  const set = aimedAt(setting.target, given);
  const run: Run = {
    ...setting,
    set,
    kept: { errors: 0, others: 0 },
    builtinKinds: () => (kinds ??= builtinKinds()),
    patience: patienceUntil(setting.readsEnd),
    lastManifests: setting.deployer && byIdentity(setting.deployer.previous, set.namespace),
  };
  try {
    const inspected: Inspected[] = [];
    for await (const resolved of resolve(run)) inspected[resolved.index] = inspect(resolved, run);
    const items = inspectSet(await confirmSchemas(inspected, run), run);
    const facts = await confirm(items, run);
    for (const { place, ...noted } of set.noted ?? [])
      items.push({ ...toInspected({ ...place, release: set.release }), found: toFound([noted], run) });
    return items.map((item) => decide(item, run, facts.get(item)));
  } finally {
    run.patience.stop();
  }
}
