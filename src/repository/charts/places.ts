// The file and line to change for what a chart rendered. A chart from elsewhere is changed where it is asked for.
import { isDeepStrictEqual } from 'node:util';
import { nodesOf, pathOf } from '../../templates/value-tree.js';
import { isWithin } from '../../manifest/files.js';
import { valueAt, type JsonObject } from '../../manifest/json.js';
import type { Manifest, Written } from '../../manifest/manifest.js';
import type { Path } from '../../manifest/path.js';
import { lineReader, type Spot } from '../sources.js';
import { fileOfTemplate, readChartFile, subchartOf, VALUES_FILE, type LoadedChart } from './chart.js';
import type { Install } from './install.js';

export interface ChartPlaces {
  ofValue: (path: Path) => Spot;
  /** Absent for a template that is not in the repository. */
  ofTemplate: (template: string | undefined, line?: number) => Spot | undefined;
  ofField: (manifest: Manifest, path: Path, isKey?: boolean) => Spot & Written;
}

/** `values` are all that the install gives, merged. */
export function chartPlaces(install: Install, values: JsonObject, root: string): ChartPlaces {
  const { chart, sets = [], spot } = install;
  const lineAt = lineReader();

  const ofDefault = (path: Path): Spot | undefined => {
    const found = locateDefault(chart, path);
    return found?.line !== undefined && isWithin(root, found.file) ? found : undefined;
  };

  const ofValue = (path: Path): Spot => {
    if (path.length === 0) return spot();
    return (
      install.values.findLast(({ value }) => valueAt(value, ...path) !== undefined)?.locate(path) ??
      (valueAt(values, ...path) === undefined ? ofDefault(path) : undefined) ??
      sets.findLast(({ flag }) => flag.includes(String(path.at(-1))))?.spot() ??
      ofValue(path.slice(0, -1))
    );
  };

  const ofTemplate: ChartPlaces['ofTemplate'] = (template, line) => {
    const file = template === undefined ? undefined : fileOfTemplate(chart, template);
    return file !== undefined && isWithin(root, file) ? { file, line } : undefined;
  };

  // Some charts copy their values past all tracing. A key counts then if one line writes it, with this value.
  const soleValue = ({ object }: Manifest, path: Path): Path | undefined => {
    const key = path.at(-1);
    if (typeof key !== 'string') return undefined;
    const [first, ...others] = [values, chart.recorded?.values]
      .flatMap(nodesOf)
      .filter(({ step, value }) => step === key && isDeepStrictEqual(value, valueAt(object, ...path)))
      .map(pathOf)
      .filter((found) => lineAt(ofValue(found)).includes(key));
    return others.length === 0 ? first : undefined;
  };

  const ofField: ChartPlaces['ofField'] = (manifest, path, isKey) => {
    const written = manifest.locate?.(path, isKey) ?? {};
    const { defaultsPath, templateLine, template = manifest.place.template } = written;
    const inTemplate = ofTemplate(template, templateLine);
    const inChart = (defaultsPath && ofDefault(defaultsPath)) ?? inTemplate;
    const found = written.valuesPath ?? (inChart?.line === undefined ? soleValue(manifest, path) : undefined);
    if (found !== undefined)
      return { ...ofValue(found), valuesPath: valueAt(values, ...found) === undefined ? undefined : found };
    return inChart ?? { ...written, ...spot() };
  };

  return { ofValue, ofTemplate, ofField };
}

function locateDefault(chart: LoadedChart, path: Path): Spot | undefined {
  const defaults = readChartFile(chart, VALUES_FILE);
  if (valueAt(defaults?.value, ...path) !== undefined) return defaults?.locate(path);
  const [key, ...rest] = path;
  const subchart = typeof key === 'string' ? subchartOf(chart, key) : undefined;
  return subchart && locateDefault(subchart, rest);
}
