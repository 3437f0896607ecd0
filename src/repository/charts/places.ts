// The file and line to change for what a chart rendered. A chart from elsewhere is changed where it is asked for.
import { groupNodes, nodesOf, pathOf, type ValueNode } from '../../templates/value-tree.js';
import { isWithin } from '../../manifest/files.js';
import { isObject, valueAt, type Json, type JsonObject } from '../../manifest/json.js';
import type { FilePlace, Manifest, Written } from '../../manifest/manifest.js';
import { memoise } from '../../manifest/memoise.js';
import type { Path } from '../../manifest/path.js';
import { lineReader, type Source } from '../sources.js';
import { readChartFile, subchartOf, templateOf, VALUES_FILE, type LoadedChart } from './chart.js';

/** A chart with the values that somebody gives it. */
export interface GivenValues {
  chart: LoadedChart;
  /** In Helm's order: the last wins. */
  values: readonly Source[];
  /** Flags such as `--set=a=b`, each with where it was written. */
  sets?: readonly { flag: string; place: () => FilePlace }[];
  /** Where it is asked for. */
  place: () => FilePlace;
}

export interface ChartPlaces {
  ofValue: (path: Path) => FilePlace;
  /** Absent for a template that is not in the repository. */
  ofTemplate: (template: string | undefined, line?: number) => FilePlace | undefined;
  ofField: (manifest: Manifest, path: Path, isKey?: boolean) => FilePlace & Written;
}

/** `values` are all that the install gives, merged. */
export function chartPlaces(install: GivenValues, values: JsonObject, root: string): ChartPlaces {
  const { chart, sets = [], place } = install;
  const lineAt = lineReader();

  const defaultsOf = memoise((own: LoadedChart) => readChartFile(own, VALUES_FILE));

  const locateDefault = (own: LoadedChart, path: Path): FilePlace | undefined => {
    if (valueAt(defaultsOf(own)?.value, ...path) !== undefined) return defaultsOf(own)?.locate(path);
    const [key, ...rest] = path;
    const subchart = typeof key === 'string' ? subchartOf(own, key) : undefined;
    return subchart && locateDefault(subchart, rest);
  };

  const ofDefault = (path: Path): FilePlace | undefined => {
    const found = locateDefault(chart, path);
    return found?.line !== undefined && isWithin(root, found.file) ? found : undefined;
  };

  const ofValue = (path: Path): FilePlace => {
    if (path.length === 0) return place();
    return (
      install.values.findLast(({ value }) => valueAt(value, ...path) !== undefined)?.locate(path) ??
      (valueAt(values, ...path) === undefined ? ofDefault(path) : undefined) ??
      sets.findLast(({ flag }) => flag.includes(String(path.at(-1))))?.place() ??
      ofValue(path.slice(0, -1))
    );
  };

  const ofTemplate: ChartPlaces['ofTemplate'] = (template, line) => {
    const file = template === undefined ? undefined : templateOf(chart, template)?.path;
    return file !== undefined && isWithin(root, file) ? { file, line } : undefined;
  };

  let entries: Map<string, ValueNode[]> | undefined;
  // Some charts copy their values in ways that cannot be traced. Then a field is found if exactly one line of the
  // values writes its key with its value.
  const soleValue = memoise(([key, value]: KeyAndValue): Path | undefined => {
    if (typeof key !== 'string') return undefined;
    entries ??= groupNodes([values, chart.recorded?.values].flatMap(nodesOf), (node) => [
      entryText([node.step, node.value]),
    ]);
    const [first, ...others] = (entries.get(entryText([key, value])) ?? [])
      .map(pathOf)
      .filter((found) => lineAt(ofValue(found)).includes(key));
    return others.length === 0 ? first : undefined;
  }, entryText);

  const ofField: ChartPlaces['ofField'] = (manifest, path, isKey) => {
    const written = manifest.locate?.(path, isKey) ?? {};
    const { defaultsPath, templateLine, template = manifest.place.template } = written;
    const inTemplate = ofTemplate(template, templateLine);
    const inChart = (defaultsPath && ofDefault(defaultsPath)) ?? inTemplate;
    const found =
      written.valuesPath ??
      (inChart?.line === undefined ? soleValue([path.at(-1), valueAt(manifest.object, ...path)]) : undefined);
    if (found !== undefined)
      return { ...ofValue(found), valuesPath: valueAt(values, ...found) === undefined ? undefined : found };
    return inChart ?? { ...written, ...place() };
  };

  return { ofValue, ofTemplate, ofField };
}

type KeyAndValue = [key: Path[number] | undefined, value: Json | undefined];

/** The same for equal entries, in whichever order their maps have their keys. */
function entryText(entry: KeyAndValue): string {
  return JSON.stringify(entry, (_, value: Json) =>
    isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value,
  );
}
