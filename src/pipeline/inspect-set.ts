// The fourth stage: what only the whole set shows.
import { operationOf, type Operation } from '../rules/origin.js';
import type { ObjectSummary } from '../rules/rule.js';
import { collector } from './collect.js';
import { gapOf } from './failure.js';
import { earlyHooks, isClusterRbac } from './hooks.js';
import type { Inspected, Run } from './run.js';

/** Adds the findings across objects, and one more entry if the release's values have any. */
export function inspectSet(items: Inspected[], run: Run): Inspected[] {
  const { origin, namespace, release, chart } = run.set;
  const operation = operationOf(origin);
  if (operation === undefined) return items;
  noteHooks(items, operation);

  const values: Inspected = { subject: { namespace, release, chart, template: 'values' }, found: [] };
  const reportOnValues = collector(values, run);
  const bySummary = new Map<ObjectSummary, Inspected>();
  for (const item of items) if (item.summary !== undefined) bySummary.set(item.summary, item);
  const objects = [...bySummary.keys()];
  for (const rule of run.policy.rules) {
    try {
      rule.onSet?.({
        origin,
        namespace,
        objects,
        reportOn: (object) => (problem) => {
          ((bySummary.get(object) as Inspected).foundInSet ??= []).push({ ...problem, rule });
        },
        reportOnValues: reportOnValues(rule),
        passOver: (path, reason) => (values.passedOver ??= []).push({ path, reason }),
      });
    } catch (error) {
      values.gap = gapOf(error);
    }
  }
  return values.found.length === 0 && (values.gap ?? values.passedOver ?? values.omitted) === undefined
    ? items
    : [...items, values];
}

// By file: among many rendered charts, one's hook says nothing about another's.
function noteHooks(items: readonly Inspected[], operation: Operation): void {
  const byFile = new Map<string | undefined, Inspected[]>();
  for (const item of items) {
    if (!byFile.get(item.subject.file)?.push(item)) byFile.set(item.subject.file, [item]);
  }
  for (const together of byFile.values()) {
    const hooks = earlyHooks(
      together.flatMap(({ summary }) => summary ?? []),
      together.flatMap(({ manifest }) => (manifest && isClusterRbac(manifest) ? manifest : [])),
      operation,
    );
    for (const item of together) item.hooks = hooks;
  }
}
