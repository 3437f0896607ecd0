// The fourth stage: what only the whole set shows.
import { isValidated } from '../rules/origin.js';
import type { ObjectSummary } from '../rules/rule.js';
import { collector } from './collect.js';
import { gapOf } from './failure.js';
import { toInspected } from './inspect.js';
import type { Inspected, Run } from './run.js';

/** Adds the findings across objects, and one more entry if the release's values have any. */
export function inspectSet(items: Inspected[], run: Run): Inspected[] {
  const { origin, namespace, release, chart } = run.set;
  if (isValidated(origin)) return items;

  const values = toInspected({ namespace, release, chart, template: 'values' });
  const reportOnValues = collector(values, run);
  const bySummary = new Map<ObjectSummary, Inspected>();
  for (const item of items) if (item.object !== undefined) bySummary.set(item.object.summary, item);
  const objects = [...bySummary.keys()];
  for (const rule of run.policy.rules) {
    try {
      rule.onSet?.({
        origin,
        namespace,
        objects,
        reportOn: (object) => (problem) => bySummary.get(object)?.found.push({ ...problem, rule }),
        reportOnValues: reportOnValues(rule),
        passOver: (path, reason) => values.passedOver.push({ path, reason }),
      });
    } catch (error) {
      values.gap = gapOf(error);
    }
  }
  const isSilent = values.found.length + values.passedOver.length + values.omitted === 0;
  return isSilent && values.gap === undefined ? items : [...items, values];
}
