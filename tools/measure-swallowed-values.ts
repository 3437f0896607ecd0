// Scores swallowed-value on real charts: `npx tsx tools/measure-swallowed-values.ts CHART_FOLDER...`
// A warning of `default` is right if Helm renders something else once that `default` lets every value through.
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { toPolicy } from '../src/configuration/policy.js';
import { textOf, type Release } from '../src/helm/release.js';
import { valueAt, type JsonObject } from '../src/manifest/json.js';
import { formatPath, type Path } from '../src/manifest/path.js';
import { checkSet } from '../src/pipeline/pipeline.js';
import { readRelease } from '../src/pipeline/read.js';
import { findingsOf } from '../src/pipeline/verdict.js';
import { bundledSchemas } from '../src/schema/bundled.js';
import { differs, leavesOf, render, samplesOf, spread, withValue, type Sample } from './chart-samples.js';

const PLANTED_PER_CHART = 6;
const DEFAULTED = /\.Values\.([\w.]+) \| default (true|[1-9])|default (true|[1-9]\d*) \$?\.Values\.([\w.]+)/;

const setting = { policy: toPolicy({}), schemas: bundledSchemas('1.34') };
const scratch = mkdtempSync(join(tmpdir(), 'fieldgate-'));
const totals: Record<string, number> = {};

function add(name: string, amount: number | boolean = 1): void {
  totals[name] = (totals[name] ?? 0) + Number(amount);
}

async function warningsOn(release: Release): Promise<{ path: Path; what: string }[]> {
  const verdicts = await checkSet(readRelease(release, 'install'), setting);
  return verdicts
    .flatMap(findingsOf)
    .flatMap(({ path, fault }) => (fault.type === 'swallowed' ? [{ path, what: fault.what }] : []));
}

/** Given a default that is not empty, `and` gives back the value where `default` would replace it. */
function withoutDefault(chart: string, file: string, line: number): string {
  const copy = mkdtempSync(join(scratch, 'chart-'));
  cpSync(chart, copy, { recursive: true });
  const lines = readFileSync(join(copy, file), 'utf8').split('\n');
  const kept = lines[line - 1]?.replace(/(?<![\w."])(default|coalesce) /g, 'and ') ?? '';
  writeFileSync(join(copy, file), lines.with(line - 1, kept).join('\n'));
  return copy;
}

/** The line may lose another value, so it must make no difference once this one is not empty. */
async function isLostAt(
  chart: string,
  values: JsonObject,
  path: Path,
  file: string,
  line: number,
): Promise<boolean> {
  const changesWith = async (given: JsonObject): Promise<boolean> => {
    const patched = await render(chart, given, `${file}:${line}`, () => withoutDefault(chart, file, line));
    return patched !== undefined && differs(chart, given, patched);
  };
  const filled = withValue(values, path, valueAt(values, ...path) === false ? true : 1);
  return (await changesWith(values)) && !(await changesWith(filled));
}

async function score(group: string, name: string, chart: string, values: JsonObject): Promise<Path[]> {
  const release = await render(chart, values);
  if (release === undefined) return [];
  const warnings = await warningsOn(release);
  add(`${group}: values`, leavesOf(values).length);
  for (const { path, what } of warnings) {
    const [, file, line] = / at [^/]+\/(\S+):(\d+)$/.exec(what) ?? [];
    // Helm cannot judge the other warnings, so each is printed to be read.
    const isRight = file === undefined ? undefined : await isLostAt(chart, values, path, file, Number(line));
    const verdict = isRight === undefined ? 'to be read' : isRight ? 'right' : 'WRONG';
    add(`${group}: ${verdict}`);
    console.log(`${verdict} (${group}) ${name} ${formatPath(path)}: ${what}`);
  }
  return warnings.map(({ path }) => path);
}

/** Every number of the defaults as 0, which users seldom give, and then a false or 0 for single uses of `default`. */
async function scorePlanted({ chart, values, release }: Sample): Promise<void> {
  const name = basename(chart);
  const defaults = release.chart?.values;
  const numbers = leavesOf(defaults).filter((path) => typeof valueAt(defaults, ...path) === 'number');
  await score(
    'zeroed',
    name,
    chart,
    numbers.reduce((all, path) => withValue(all, path, 0), values),
  );

  const uses = (release.chart?.templates ?? []).flatMap(({ name: file, data }) =>
    textOf(data)
      .split('\n')
      .flatMap((text, at) => {
        const [, piped, fallback, otherFallback, given] = DEFAULTED.exec(text) ?? [];
        const path = (piped ?? given)?.split('.');
        const value = (fallback ?? otherFallback) === 'true' ? false : 0;
        return path === undefined ? [] : [{ file, line: at + 1, path, value }];
      }),
  );
  for (const { file, line, path, value } of spread(uses, PLANTED_PER_CHART)) {
    const planted = withValue(values, path, value);
    const found = await score('planted', name, chart, planted);
    if (!(await isLostAt(chart, planted, path, file, line))) continue;
    const isFound = found.some((other) => formatPath(other) === formatPath(path));
    add('planted: lost');
    add('planted: lost and found', isFound);
    if (!isFound) console.log(`missed ${name} ${formatPath(path)} at ${file}:${line}`);
  }
}

for await (const sample of samplesOf(process.argv.slice(2))) {
  await score('as given', sample.name, sample.chart, sample.values);
  if (sample.source !== 'defaults') continue;
  add('charts');
  await scorePlanted(sample);
}
rmSync(scratch, { recursive: true });
console.log(totals);
