// Scores unused-value and garbled-value on real charts: `npm run measure:values -- CHART_FOLDER...`
// Helm itself says whether a warning is wrong, and whether a typo that was missed has any effect.
import type { Release } from '../src/helm/release.js';
import { valueAt, type Json, type JsonObject } from '../src/manifest/json.js';
import { formatPath, type Path } from '../src/manifest/path.js';
import { readRelease } from '../src/pipeline/read.js';
import { reportGarble } from '../src/rules/garbled-value.js';
import type { Report } from '../src/rules/problem.js';
import { judgeValues } from '../src/rules/values/judge-values.js';
import {
  choiceFor,
  keysOf,
  leavesOf,
  misspelt,
  renamed,
  render,
  samplesOf,
  spread,
  withValue,
  type Sample,
} from './chart-samples.js';

const TYPOS_PER_SAMPLE = 4;
const STRAY = 'formerSetting';

const NONE = {
  samples: 0,
  values: 0,
  warnings: 0,
  wronglyWarnedValues: 0,
  garbled: 0,
  typosRefusedByHelm: 0,
  typosPassedOn: 0,
  deadTypos: 0,
  deadTyposFound: 0,
  rightHints: 0,
  straysFound: 0,
};
type Totals = typeof NONE;

const isSame = (a: Path, b: Path): boolean => formatPath(a) === formatPath(b);
const isWithin = (path: Path, outer: Path): boolean => isSame(path.slice(0, outer.length), outer);

function linesOf(release: Release | undefined): string[] {
  const hooks = (release?.hooks ?? []).map(({ manifest }) => manifest);
  const texts = [release?.manifest, valueAt(release, 'info', 'notes'), ...hooks];
  return texts.flatMap((text) => (typeof text === 'string' ? text.split('\n') : []));
}

/** Lines that differ between two like runs, such as a random password's, do not count. */
async function renderAlike(chart: string, values: JsonObject, others: JsonObject): Promise<boolean> {
  const [first, other] = [linesOf(await render(chart, values)), linesOf(await render(chart, others))];
  if (first.length !== other.length) return false;
  if (first.every((line, at) => line === other[at])) return true;
  const again = linesOf(await render(chart, values, 'again'));
  return first.every((line, at) => line !== again[at] || line === other[at]);
}

function altered(value: Json | undefined): Json {
  if (typeof value === 'boolean') return !value;
  if (typeof value === 'number') return value + 1;
  if (Array.isArray(value)) return [...value, value[0] ?? 'other'];
  if (typeof value !== 'object' || value === null) return `${value ?? ''}other`;
  const entries = Object.entries(value).map(([key, child]) => [key, altered(child)] as const);
  return entries.length === 0 ? { other: 'other' } : Object.fromEntries(entries);
}

async function scoreWarnings({ name, chart, values, release }: Sample, totals: Totals): Promise<Path[]> {
  const paths = judgeValues(release).unused.map(({ path }) => path);
  for (const path of paths) {
    const value = valueAt(values, ...path);
    const isRight =
      (await renderAlike(chart, values, withValue(values, path, undefined))) &&
      (await renderAlike(chart, values, withValue(values, path, altered(value))));
    totals.warnings++;
    if (!isRight) totals.wronglyWarnedValues += Math.max(1, leavesOf(value).length);
    console.log(`${isRight ? 'right' : 'WRONG'} ${name} ${formatPath(path)}`);
  }
  // Helm cannot judge these, so each is printed to be read.
  const { documents, origin } = readRelease(release, 'install');
  for (const document of documents) {
    const report: Report = ({ path }) => {
      totals.garbled++;
      console.log(`garbled ${name} ${document.place.template ?? ''} ${formatPath(path)}`);
    };
    if (document.status === 'manifest') reportGarble(report, document, origin);
  }
  return paths;
}

async function scoreTypos(sample: Sample, warned: Path[], totals: Totals): Promise<void> {
  const { name, chart, values, release } = sample;
  const keys = keysOf(values).filter(
    (path) =>
      valueAt(release.chart?.values, ...path) !== undefined &&
      valueAt(values, ...path) !== null &&
      !warned.some((outer) => isWithin(path, outer)),
  );
  for (const path of spread(keys, TYPOS_PER_SAMPLE)) {
    const key = String(path.at(-1));
    const typo = path.with(-1, misspelt(key, choiceFor(name + formatPath(path))));
    const spoilt = renamed(values, path, String(typo.at(-1)));
    const planted = await render(chart, spoilt);
    if (planted === undefined) {
      totals.typosRefusedByHelm++;
      continue;
    }
    const found = judgeValues(planted).unused.find((unused) => isSame(unused.path, typo));
    if (!(await renderAlike(chart, spoilt, withValue(values, path, undefined)))) {
      totals.typosPassedOn++;
      if (found !== undefined) console.log(`warned of a typo with an effect ${name} ${formatPath(typo)}`);
      continue;
    }
    totals.deadTypos++;
    if (found === undefined) console.log(`missed ${name} ${formatPath(typo)}`);
    else totals.deadTyposFound++;
    if (valueAt(found?.hint(), 'to') === key) totals.rightHints++;
    // What is dead under one name is dead under another, so this needs no render of its own.
    const { unused } = judgeValues({ ...planted, config: renamed(values, path, STRAY) });
    if (unused.some((stray) => isSame(stray.path, path.with(-1, STRAY)))) totals.straysFound++;
  }
}

const totals = { ci: { ...NONE }, defaults: { ...NONE } };
const charts = new Set<string>();
for await (const sample of samplesOf(process.argv.slice(2))) {
  const own = totals[sample.source];
  charts.add(sample.chart);
  own.samples++;
  own.values += leavesOf(sample.values).length;
  await scoreTypos(sample, await scoreWarnings(sample, own), own);
}
console.log({ charts: charts.size, ...totals });
