// The fifth stage, and the only one that asks the cluster anew: a cache can be a moment behind.
import { groupKindOf, type TypeName } from '../manifest/manifest.js';
import { isValidated } from '../rules/origin.js';
import type { Kind } from '../schema/kind.js';
import { isValidationFate } from '../validation/refusal.js';
import type { Mutator } from './cluster-view.js';
import { confirmObjects } from './confirm-objects.js';
import { errorsOf } from './decide.js';
import { gapOf } from './failure.js';
import { inspect } from './inspect.js';
import { once } from './once.js';
import type { Inspected, Run } from './run.js';

/** Settles what may deny, with fresh reads of schemas, then of stored objects, then of mutators. */
export async function confirm(given: Inspected[], run: Run): Promise<Inspected[]> {
  const items = await confirmSchemas(given, run);
  // The server has mutated and validated such an object already.
  if (isValidated(run.set.origin)) return items;
  await confirmObjects(items, run);
  await confirmMutators(items, run);
  return items;
}

function confirmSchemas(items: Inspected[], run: Run): Inspected[] | Promise<Inspected[]> {
  const { reread } = run.schemas;
  const restsOnSchema = (item: Inspected): boolean =>
    item.manifest !== undefined &&
    !item.isOwnKind &&
    (item.gap?.cause === 'no-schema' || errorsOf(item, run).length > 0);
  const inDoubt = new Set(reread && items.filter(restsOnSchema));
  if (reread === undefined || inDoubt.size === 0) return items;

  const currentKind = once(
    (type: TypeName) => reread(type),
    (type) => `${groupKindOf(type)}/${type.version}`,
  );
  return Promise.all(
    items.map(async (item) => {
      const { manifest, defect, foundInSet, hooks } = item;
      if (manifest === undefined || !inDoubt.has(item)) return item;
      try {
        const kind = await currentKind(manifest.type);
        if (kind === item.kind) return item;
        return { ...inspect({ document: manifest, kind, defect }, run), foundInSet, hooks };
      } catch (error) {
        return { subject: item.subject, found: [], gap: gapOf(error) };
      }
    }),
  );
}

async function confirmMutators(items: readonly Inspected[], run: Run): Promise<void> {
  const { cluster, policy } = run;
  if (cluster === undefined) return;
  const refused = items.filter((item) => errorsOf(item, run).some(({ fate }) => isValidationFate(fate)));
  if (refused.length === 0) return;
  try {
    const mutators = (await cluster.mutators()).filter(
      ({ configuration, name = configuration }) =>
        !policy.ignoresMutator(configuration) && !policy.ignoresMutator(name),
    );
    for (const item of refused) {
      const mutator = mutators.find((candidate) => item.kind && matches(candidate, item.kind));
      if (mutator !== undefined) item.mutator = { name: mutator.name ?? mutator.configuration };
    }
  } catch (error) {
    for (const item of refused) item.mutator = { unread: gapOf(error).reason };
  }
}

function matches({ rules }: Mutator, { group, plural }: Kind): boolean {
  return rules.some(
    ({ apiGroups, resources }) =>
      apiGroups.some((listed) => listed === '*' || listed === group) &&
      resources.some((listed) => ['*', '*/*', plural, `${plural}/*`].includes(listed)),
  );
}
