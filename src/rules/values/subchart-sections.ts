// What Helm itself reads of the values, and the sections that are for a subchart whose templates are not at hand.
import type { ChartNode } from '../../helm/chart-tree.js';
import { childOf, type Usage } from '../../templates/operand.js';
import type { Chart } from '../../helm/release.js';
import { MAX_DEPTH } from '../../manifest/limits.js';

/** Marks the switches of the subcharts as read, and gives the sections of those that are not at hand. */
export function markSubcharts(charts: readonly ChartNode[], top: Usage): Usage[] {
  const unseen = new Set<Usage>();
  for (const { chart, section } of charts) {
    const values = section.reduce(childOf, top);
    if (chart === undefined) unseen.add(values);
    for (const { condition } of chart?.metadata?.dependencies ?? []) {
      for (const path of condition?.split(',') ?? [])
        path.trim().split('.', MAX_DEPTH).reduce(childOf, values);
    }
    if (chart?.values?.exports !== undefined) childOf(values, 'exports').whole = true;
  }
  const own = charts[0]?.chart ?? {};
  if (mayHideSubchart(own)) for (const name of struckOut(own)) unseen.add(childOf(top, name));
  if (charts.length > 1 || unseen.size > 0) childOf(top, 'tags').ranged = true;
  return [...unseen];
}

/** Helm strikes a disabled subchart from a record's dependencies, but not from its lock, which knows no aliases. */
function struckOut({ metadata, lock, subcharts }: Chart): string[] {
  const listed = new Set(
    [...(metadata?.dependencies ?? []), ...(subcharts ?? []).map((sub) => sub.metadata)].map(
      (one) => one?.name,
    ),
  );
  return (lock?.dependencies ?? []).flatMap(({ name }) =>
    name === undefined || listed.has(name) ? [] : [name],
  );
}

/** Whether a subchart may be switched off under a name that the release does not show. */
export function mayHideSubchart({ metadata, lock, subcharts }: Chart): boolean {
  const listed = metadata?.dependencies?.length ?? 0;
  if (subcharts !== undefined) return subcharts.length > listed;
  return (lock?.dependencies?.length ?? Infinity) > listed;
}
