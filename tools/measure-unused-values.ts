// Scores unused-value and garbled-value on real charts: `npm run measure:values -- CHART_FOLDER...`
// Helm itself says whether a warning is wrong, and whether a typo that was missed has any effect.
import { toPolicy } from '../src/configuration/policy.js';
import type { Chart, Release } from '../src/helm/release.js';
import { mergeValues } from '../src/templates/value-tree.js';
import { valueAt, type Json, type JsonObject } from '../src/manifest/json.js';
import { formatPath, type Path } from '../src/manifest/path.js';
import { checkSet } from '../src/pipeline/pipeline.js';
import { readRelease } from '../src/pipeline/read.js';
import { findingsOf, type Finding } from '../src/pipeline/verdict.js';
import { toLoadedChart, toRecordedChart } from '../src/repository/charts/chart.js';
import { readChartFiles } from '../src/repository/charts/files.js';
import type { RuleId } from '../src/rules/rule.js';
import { judgeValues, type UnusedValue } from '../src/rules/values/judge-values.js';
import { bundledSchemas } from '../src/schema/bundled.js';
import {
  choiceFor,
  differs,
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

/** One release as fieldgate may come to see it. */
const VIEWS: Record<string, (release: Release, onDisk: Chart) => Release> = {
  record: (release) => release,
  'record after --reuse-values': (release) => {
    const values = mergeValues(release.chart?.values, release.config ?? {});
    return { ...release, info: { status: 'pending-upgrade' }, chart: { ...release.chart, values } };
  },
  'chart on disk': (release, chart) => ({ ...release, chart }),
};

const setting = { policy: toPolicy({}), schemas: bundledSchemas('1.34') };
const totals: Record<string, Record<string, number>> = {};

function add(group: string, name: string, amount: number | boolean = 1): void {
  const counts = (totals[group] ??= {});
  counts[name] = (counts[name] ?? 0) + Number(amount);
}

const isSame = (a: Path, b: Path): boolean => formatPath(a) === formatPath(b);
const isWithin = (path: Path, outer: Path): boolean => isSame(path.slice(0, outer.length), outer);

async function renderAlike(chart: string, values: JsonObject, others: JsonObject): Promise<boolean> {
  return !(await differs(chart, values, await render(chart, others)));
}

function altered(value: Json | undefined): Json {
  if (typeof value === 'boolean') return !value;
  if (typeof value === 'number') return value + 1;
  if (Array.isArray(value)) return [...value, value[0] ?? 'other'];
  if (typeof value !== 'object' || value === null) return `${value ?? ''}other`;
  const entries = Object.entries(value).map(([key, child]) => [key, altered(child)] as const);
  return entries.length === 0 ? { other: 'other' } : Object.fromEntries(entries);
}

async function findingsOn(release: Release, rule: RuleId): Promise<Finding[]> {
  const verdicts = await checkSet(readRelease(release, 'install'), setting);
  return verdicts.flatMap(findingsOf).filter((finding) => finding.rule === rule);
}

async function scoreWarnings({ name, chart, source, values, release }: Sample, onDisk: Chart): Promise<void> {
  add('samples', `values set in ${source}`, leavesOf(values).length);
  for (const [view, see] of Object.entries(VIEWS)) {
    for (const { path } of judgeValues(see(release, onDisk)).unused) {
      const value = valueAt(values, ...path);
      const isRight =
        (await renderAlike(chart, values, withValue(values, path, undefined))) &&
        (await renderAlike(chart, values, withValue(values, path, altered(value))));
      add(view, 'warnings');
      add(view, 'values wrongly warned of', isRight ? 0 : Math.max(1, leavesOf(value).length));
      console.log(`${isRight ? 'right' : 'WRONG'} (${view}) ${name} ${formatPath(path)}`);
    }
  }
  // Helm cannot judge these, so each is printed to be read.
  for (const { path } of await findingsOn(release, 'garbled-value')) {
    add('samples', 'garbled values');
    console.log(`garbled ${name} ${formatPath(path)}`);
  }
}

async function scoreTypos({ name, chart, values, release }: Sample, onDisk: Chart): Promise<void> {
  const warned = judgeValues(release).unused;
  const keys = keysOf(values).filter(
    (path) =>
      valueAt(release.chart?.values, ...path) !== undefined &&
      valueAt(values, ...path) !== null &&
      !warned.some((outer) => isWithin(path, outer.path)),
  );
  for (const path of spread(keys, TYPOS_PER_SAMPLE)) {
    const key = String(path.at(-1));
    const typo = misspelt(key, choiceFor(name + formatPath(path)));
    const spoilt = renamed(values, path, typo);
    const planted = await render(chart, spoilt);
    if (planted === undefined) {
      add('typos', 'refused by Helm');
      continue;
    }
    const find = (seen: Release, as: string): UnusedValue | undefined =>
      judgeValues(seen).unused.find((unused) => isSame(unused.path, path.with(-1, as)));
    if (!(await renderAlike(chart, spoilt, withValue(values, path, undefined)))) {
      const isUndeclared = (await findingsOn(planted, 'undeclared-field')).some(
        (found) => found.path.at(-1) === typo,
      );
      add('typos', 'that change the manifests');
      add('typos', 'of those, undeclared fields', isUndeclared);
      add('typos', 'of those, unused values', !isUndeclared && find(planted, typo) !== undefined);
      continue;
    }
    add('typos', 'with no effect');
    for (const [view, see] of Object.entries(VIEWS)) {
      const found = find(see(planted, onDisk), typo);
      if (found === undefined) console.log(`missed (${view}) ${name} ${formatPath(path.with(-1, typo))}`);
      add(view, 'typos found', found !== undefined);
      add(view, 'with the right hint', valueAt(found?.hint(), 'to') === key);
      // What has no effect under one name has none under another, so this needs no render of its own.
      const stray = see({ ...planted, config: renamed(values, path, STRAY) }, onDisk);
      add(view, 'found under an unrelated name', find(stray, STRAY) !== undefined);
    }
  }
}

const charts = new Map<string, Chart>();
for await (const sample of samplesOf(process.argv.slice(2))) {
  const { chart } = sample;
  add('samples', 'charts', !charts.has(chart));
  add('samples', `from ${sample.source}`);
  const onDisk =
    charts.get(chart) ?? toRecordedChart(toLoadedChart(await readChartFiles(chart, chart), chart));
  charts.set(chart, onDisk);
  await scoreWarnings(sample, onDisk);
  await scoreTypos(sample, onDisk);
}
console.log(totals);
