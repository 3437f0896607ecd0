// The fourth stage: what only the whole set shows.
import type { Manifest } from '../manifest/manifest.js';
import { operationOf } from '../rules/origin.js';
import type { ObjectSummary } from '../rules/rule.js';
import { collector } from './collect.js';
import { gapOf } from './failure.js';
import { isClusterRbac, rewrittenByHook } from './hooks.js';
import type { Inspected, Run } from './run.js';

/** Adds the findings across objects, and one more entry if the release's values have any. */
export function inspectSet(items: Inspected[], run: Run): Inspected[] {
  const { origin, namespace, release, chart } = run.set;
  if (operationOf(origin) === undefined) return items;
  noteCrdWriters(items, run);

  const values: Inspected = { subject: { namespace, release, chart, template: 'values' }, found: [] };
  const reportOnValues = collector(values, run);
  const bySummary = new Map<ObjectSummary, Inspected>();
  for (const item of items) if (item.summary !== undefined) bySummary.set(item.summary, item);
  const objects = [...bySummary.keys()];
  for (const rule of run.policy.rules) {
    try {
      rule.onSet?.({
        origin,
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
function noteCrdWriters(items: readonly Inspected[], { set }: Run): void {
  const rbac = new Map<string | undefined, Manifest[]>();
  for (const { manifest } of items) {
    if (manifest === undefined || !isClusterRbac(manifest)) continue;
    const { file } = manifest.place;
    if (!rbac.has(file)) rbac.set(file, []);
    rbac.get(file)?.push(manifest);
  }
  const writers = new Map(
    [...rbac].map(([file, roles]) => [file, rewrittenByHook(roles, operationOf(set.origin))]),
  );
  for (const item of items) {
    const writes = writers.get(item.subject.file);
    if (writes !== undefined && item.summary !== undefined) item.hookWrites = writes;
  }
}
