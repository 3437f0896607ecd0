import type { Chart, Release } from './release.js';

const MAX_CHARTS = 1000;

/** A chart of a release, under the name that its parent gives it. */
export interface ChartNode {
  name: string;
  /** Absent for a subchart of a record, which holds the top chart alone. */
  chart: Chart | undefined;
  /** Where its templates' names start: `web/charts/cache`. */
  folder: string;
  /** Its section of the values. */
  section: readonly string[];
  parent: ChartNode | undefined;
}

/** The release's chart and then its subcharts, each after its parent. */
export function chartsOf(release: Release): ChartNode[] {
  const name = release.chart?.metadata?.name ?? '';
  const nodes: ChartNode[] = [
    { name, chart: release.chart ?? {}, folder: name, section: [], parent: undefined },
  ];
  for (const parent of nodes) {
    const subcharts = subchartsOf(parent.chart ?? {});
    if (parent.parent === undefined) {
      for (const rendered of renderedSubcharts(release)) subcharts.set(rendered, subcharts.get(rendered));
    }
    for (const [alias, chart] of subcharts) {
      nodes.push({
        name: alias,
        chart: nodes.length < MAX_CHARTS ? chart : undefined,
        folder: `${parent.folder}/charts/${alias}`,
        section: [...parent.section, alias],
        parent,
      });
    }
  }
  return nodes;
}

function subchartsOf({ metadata, subcharts }: Chart): Map<string, Chart | undefined> {
  const byName = new Map(subcharts?.map((chart) => [chart.metadata?.name ?? '', chart]));
  const dependencies = metadata?.dependencies ?? [];
  const listed = new Set(dependencies.map(({ name }) => name));
  return new Map([
    ...[...byName].filter(([name]) => !listed.has(name)),
    ...dependencies.map(({ name = '', alias }) => [alias || name, byName.get(name)] as const),
  ]);
}

// A chart under charts/ is rendered even if no dependency names it.
function renderedSubcharts({ manifest = '', hooks }: Release): string[] {
  const sources = [...manifest.matchAll(/^# Source: (.*)/gm)].map(([, source]) => source);
  return [...sources, ...(hooks ?? []).map(({ path }) => path)].flatMap(
    (path) => /^[^/]+\/charts\/([^/]+)/.exec(path ?? '')?.[1] ?? [],
  );
}
