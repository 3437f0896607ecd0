// The charts that are themselves under check.
import { readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { stringAt } from '../../manifest/json.js';
import { enter } from '../bounds.js';
import type { Renderers } from '../deployed.js';
import type { Deployments } from '../deployments.js';
import { GapError, reporter } from '../gap.js';
import { chartHomeOf, helmChartsOf } from '../kustomize/kustomization.js';
import type { Layout } from '../layout.js';
import type { Selection } from '../selection.js';
import { orNone, readSources } from '../sources.js';
import { CHART_FILE, versionAt, withSubcharts, type LoadedChart } from './chart.js';
import type { Install } from './install.js';
import { MADE_UP_NAME } from './release-name.js';

/** What the command line gives to the charts that it names. */
export interface ChartOptions {
  values: readonly string[];
  sets: readonly string[];
  release?: string;
  namespace?: string;
}

/** Starts each with its defaults and its `ci/*-values.yaml`, or a named one with the values that were given. */
export async function addOwnCharts(
  paths: readonly string[],
  selection: Selection,
  layout: Layout,
  deployments: Deployments,
  { root, charts, onGap }: Renderers,
  options: ChartOptions,
): Promise<void> {
  // Kustomize unpacks other people's charts here.
  const vendored = new Set(
    selection.kustomizations.flatMap((one) =>
      helmChartsOf(one).flatMap(({ value }) => {
        const [name = '', version = ''] = [stringAt(value, 'name'), versionAt(value, 'version')];
        return [name, `${name}-${version}/${name}`].map((path) => join(one.folder, chartHomeOf(one), path));
      }),
    ),
  );
  const isVendored = (folder: string): boolean => vendored.has(folder) && !paths.includes(folder);
  const folders = new Set([...selection.files].flatMap((file) => layout.chartOf(file) ?? []));
  const loaded = await Promise.all(
    [...selection.archives, ...[...folders].filter((folder) => !isVendored(folder))].map(async (path) => {
      const chart = await charts.load(path).catch(reporter(onGap));
      return chart === undefined || stringAt(chart.metadata, 'type') === 'library' ? [] : [{ path, chart }];
    }),
  );
  const own = loaded.flat();
  // Its defaults may leave out what these give it.
  const getsValues = new Set([
    ...deployments.installs.map(({ install }) => install.chart.place.file),
    ...own.flatMap(({ chart }) => chart.subcharts.map(({ place }) => place.file)),
  ]);

  for (const { path, chart } of own) {
    const isNamed = paths.includes(path);
    // A chart that is named and cannot be rendered whole must not pass.
    for (const gap of isNamed ? missingOf(chart) : []) onGap(new GapError(gap.place, gap.message));
    const base = {
      chart,
      name: options.release ?? MADE_UP_NAME,
      isNameMadeUp: options.release === undefined,
      namespace: options.namespace,
      place: () => chart.place,
    };
    const add = (make: () => Install): void => deployments.addInstall(Promise.try(make));
    if (isNamed && options.values.length + options.sets.length > 0) {
      add(() => ({
        ...base,
        values: options.values.flatMap(readSources),
        sets: options.sets.map((flag) => ({ flag, place: () => ({ file: flag.split('=', 1)[0] ?? '' }) })),
      }));
      continue;
    }
    const forAuthor = dirname(chart.files.get(CHART_FILE)?.path ?? '') === path;
    add(() => ({
      ...base,
      values: [],
      forAuthor,
      lacksValues: getsValues.has(chart.place.file),
      mayDemandValues: !isNamed,
    }));
    for (const file of ciValuesOf(root, path))
      if (selection.files.has(file)) add(() => ({ ...base, values: readSources(file) }));
  }
}

/** With links resolved. They are read from the folder, since .helmignore often leaves them out of the chart. */
function ciValuesOf(root: string, chart: string): Set<string> {
  const resolved = (name: string): string[] =>
    orNone(() => [enter(root, chart, name, () => ({ file: chart })).path]);
  let names: string[];
  try {
    names = resolved('ci').flatMap((folder) => readdirSync(folder));
  } catch {
    // The search of the repository has told of a folder that cannot be read.
    names = [];
  }
  return new Set(
    names
      .filter((name) => name.endsWith('-values.yaml'))
      .sort()
      .flatMap((name) => resolved(`ci/${name}`)),
  );
}

export function missingOf(chart: LoadedChart): GapError[] {
  return withSubcharts(chart).flatMap(({ missing }) => [...missing.values()]);
}
