import type { Chart, ChartFile as RecordedFile } from '../../helm/release.js';
import { arrayAt, isObject, stringAt, valueAt, type Json, type JsonObject } from '../../manifest/json.js';
import type { FilePlace } from '../../manifest/manifest.js';
import { GapError } from '../gap.js';
import { parseSources, type Source } from '../sources.js';
import type { ChartFiles, LoadedFile } from './files.js';

export const CHART_FILE = 'Chart.yaml';
/** Where a chart of apiVersion v1 lists its dependencies. */
export const REQUIREMENTS_FILE = 'requirements.yaml';
export const VALUES_FILE = 'values.yaml';
export const SCHEMA_FILE = 'values.schema.json';

/** A chart in memory, with the charts below it. */
export interface LoadedChart {
  /** Its Chart.yaml, or its archive. */
  place: FilePlace;
  name: string;
  version: string;
  metadata: JsonObject;
  dependencies: Json[];
  /** Without those of `charts/`. */
  files: ChartFiles;
  subcharts: LoadedChart[];
  /** The dependencies that could not be had, by name. */
  missing: Map<string, GapError>;
  /** Made once, for all the releases of the chart. */
  recorded?: Chart;
}

/** Throws a GapError. */
export function toLoadedChart(all: ChartFiles, container: string): LoadedChart {
  const files: ChartFiles = new Map();
  const below = new Map<string, ChartFiles>();
  for (const [name, file] of all) {
    const [, folder, rest] = /^charts\/([^/_.][^/]*)\/(.*)$/s.exec(name) ?? [];
    if (!name.startsWith('charts/')) files.set(name, file);
    if (folder === undefined || rest === undefined) continue;
    below.set(folder, (below.get(folder) ?? (new Map() as ChartFiles)).set(rest, file));
  }
  const place = { file: files.get(CHART_FILE)?.path ?? container };
  const metadata = readChartFile({ files, place }, CHART_FILE)?.value;
  const name = stringAt(metadata, 'name');
  if (!isObject(metadata) || name === undefined)
    throw new GapError(place, 'not a chart: it needs a Chart.yaml with a name');
  const requirements = readChartFile({ files, place }, REQUIREMENTS_FILE)?.value;
  return {
    place,
    name,
    version: versionAt(metadata, 'version') ?? '',
    metadata,
    dependencies: [...arrayAt(metadata, 'dependencies'), ...arrayAt(requirements, 'dependencies')],
    files,
    subcharts: [...below.values()]
      .filter((own) => own.has(CHART_FILE))
      .map((own) => toLoadedChart(own, container)),
    missing: new Map(),
  };
}

/** A version such as `1.2` is a number to YAML. */
export function versionAt(value: Json | undefined, ...path: string[]): string | undefined {
  const found = valueAt(value, ...path);
  return typeof found === 'number' ? String(found) : stringAt(found);
}

export function readChartFile(
  { files, place }: Pick<LoadedChart, 'files' | 'place'>,
  name: string,
): Source | undefined {
  const file = files.get(name);
  const atLine = (line: number): FilePlace => (file?.path === undefined ? place : { file: file.path, line });
  return file && parseSources(file.content.toString(), atLine)[0];
}

export function withSubcharts(chart: LoadedChart): LoadedChart[] {
  return [chart, ...chart.subcharts.flatMap(withSubcharts)];
}

/** The subchart that goes by this name or alias. */
export function subchartOf({ dependencies, subcharts }: LoadedChart, key: string): LoadedChart | undefined {
  const name =
    stringAt(
      dependencies.find((entry) => stringAt(entry, 'alias') === key),
      'name',
    ) ?? key;
  return subcharts.find((subchart) => subchart.name === name);
}

/** The file of a template as Helm names it, such as `web/charts/db/templates/service.yaml`. */
export function templateOf(chart: LoadedChart, template: string): LoadedFile | undefined {
  const [, key = '', rest] = /^[^/]+\/charts\/([^/]+)(\/.*)$/.exec(template) ?? [];
  if (rest === undefined) return chart.files.get(template.slice(template.indexOf('/') + 1));
  const subchart = subchartOf(chart, key);
  return subchart && templateOf(subchart, key + rest);
}

export function crdTextsOf(chart: LoadedChart): Buffer[] {
  return withSubcharts(chart).flatMap(({ files }) =>
    [...files].filter(([name]) => name.startsWith('crds/')).map(([, { content }]) => content),
  );
}

/** The chart as a release record would hold it. */
export function toRecordedChart(chart: LoadedChart): Chart {
  const templates: RecordedFile[] = [];
  const files: RecordedFile[] = [];
  for (const [name, { content }] of chart.files) {
    if (name === CHART_FILE || name === VALUES_FILE || name === SCHEMA_FILE) continue;
    (name.startsWith('templates/') ? templates : files).push({ name, data: content.toString('base64') });
  }
  const values = readChartFile(chart, VALUES_FILE)?.value;
  const dependencies = chart.dependencies.map((entry) => ({
    ...(isObject(entry) ? entry : {}),
    name: stringAt(entry, 'name'),
    alias: stringAt(entry, 'alias'),
    condition: stringAt(entry, 'condition'),
  }));
  return {
    metadata: { ...chart.metadata, name: chart.name, version: chart.version, dependencies },
    templates,
    files,
    values: isObject(values) ? values : {},
    schema: chart.files.get(SCHEMA_FILE)?.content.toString('base64'),
    subcharts: chart.subcharts.map(toRecordedChart),
  };
}
