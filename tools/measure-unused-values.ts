// Scores the rule unused-value on real charts: `npm run measure:values -- CHART_FOLDER...`
// Each chart is rendered with each of its ci/*.yaml. Helm itself says whether a warning is wrong.
import { existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import type { Release } from '../src/helm/release.js';
import { isObject, valueAt, type Json, type JsonObject } from '../src/manifest/json.js';
import { formatPath, type Path } from '../src/manifest/path.js';
import { readRelease } from '../src/pipeline/read.js';
import type { Report } from '../src/rules/problem.js';
import { unusedValue } from '../src/rules/unused-value.js';
import { startControlPlane } from './cluster/control-plane.js';

const TYPOS_PER_FILE = 5;

const cluster = await startControlPlane();
const scratch = mkdtempSync(join(tmpdir(), 'fieldgate-'));

async function render(chart: string, values: string): Promise<Release | undefined> {
  const args = ['install', 'demo', chart, `--values=${values}`, '--dry-run=client', '--output=json'];
  const { code, stdout } = await cluster.helm(args, '3.19');
  return code === 0 ? (JSON.parse(stdout) as Release) : undefined;
}

function warningsOn(release: Release): Path[] {
  const paths: Path[] = [];
  const { origin } = readRelease(release, 'install');
  const report: Report = ({ path }) => paths.push(path);
  unusedValue.onSet?.({
    origin,
    objects: [],
    reportOn: () => report,
    reportOnValues: report,
    passOver: () => undefined,
  });
  return paths;
}

function leavesOf(value: Json | undefined, path: string[] = []): string[][] {
  const entries = isObject(value) ? Object.entries(value) : [];
  return entries.length === 0 ? [path] : entries.flatMap(([key, child]) => leavesOf(child, [...path, key]));
}

/** The values with one key renamed, or without it. */
function renamed(values: JsonObject, path: Path, name?: string): JsonObject {
  const copy = structuredClone(values);
  const parent = valueAt(copy, ...path.slice(0, -1)) as JsonObject;
  const key = String(path.at(-1));
  if (name !== undefined) parent[name] = parent[key];
  Reflect.deleteProperty(parent, key);
  return copy;
}

function linesOf(release: Release | undefined): string[] {
  const texts = [
    release?.manifest,
    valueAt(release, 'info', 'notes'),
    ...(release?.hooks ?? []).map(({ manifest }) => manifest),
  ];
  return texts.flatMap((text) => (typeof text === 'string' ? text.split('\n') : []));
}

/** Whether the chart renders otherwise with these values. Lines that differ between two like runs do not count. */
async function rendersOtherwise(
  chart: string,
  release: Release,
  again: Release,
  values: JsonObject,
): Promise<boolean> {
  writeFileSync(join(scratch, 'values.json'), JSON.stringify(values));
  const [first, second] = [linesOf(release), linesOf(again)];
  const changed = linesOf(await render(chart, join(scratch, 'values.json')));
  return (
    changed.length !== first.length ||
    first.some((line, index) => line === second[index] && line !== changed[index])
  );
}

const totals = { files: 0, values: 0, warnings: 0, wronglyWarnedValues: 0, typos: 0, typosFound: 0 };
const measured = new Set<string>();
for (const chart of process.argv.slice(2).filter((folder) => existsSync(join(folder, 'ci')))) {
  for (const file of readdirSync(join(chart, 'ci')).filter((name) => name.endsWith('.yaml'))) {
    const [release, again] = await Promise.all([0, 1].map(() => render(chart, join(chart, 'ci', file))));
    if (!release?.config || again === undefined) continue;
    const { config } = release;
    const leaves = leavesOf(config).filter((path) => path.length > 0);
    measured.add(chart);
    totals.files++;
    totals.values += leaves.length;
    const warned = warningsOn(release);
    for (const path of warned) {
      const isWrong = await rendersOtherwise(chart, release, again, renamed(config, path));
      totals.warnings++;
      if (isWrong) totals.wronglyWarnedValues += leavesOf(valueAt(config, ...path)).length;
      console.log(`${isWrong ? 'WRONG' : 'right'} ${basename(chart)} ${file} ${formatPath(path)}`);
    }

    // A typo is two letters swapped in a key that the chart has a default for.
    const keys = new Map(
      leaves
        .flatMap((leaf) => leaf.map((_, end) => leaf.slice(0, end + 1)))
        .map((path) => [path.join('\n'), path]),
    );
    const known = [...keys.values()].filter((path) => valueAt(release.chart?.values, ...path) !== undefined);
    for (const path of known.filter((_, index) => index % Math.ceil(known.length / TYPOS_PER_FILE) === 0)) {
      const typo = String(path.at(-1)).replace(/^(.)(.)(?!\2)(.)/, '$1$3$2');
      if (typo === path.at(-1)) continue;
      const found = warningsOn({ ...release, config: renamed(config, path, typo) });
      totals.typos++;
      if (found.some((warning) => warning.at(-1) === typo)) totals.typosFound++;
      else console.log(`missed ${basename(chart)} ${file} ${formatPath(path)}`);
    }
  }
}
console.log({ charts: measured.size, ...totals });
rmSync(scratch, { recursive: true });
await cluster.stop();
