// Renders real charts for the measurements of values and places. Helm's answers are kept, as they are slow to get.
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import type { Release } from '../src/helm/release.js';
import { isObject, valueAt, type Json, type JsonObject } from '../src/manifest/json.js';
import type { Path } from '../src/manifest/path.js';
import { parseYaml } from '../src/manifest/yaml.js';
import { run } from './cluster/processes.js';
import { findProgram } from './cluster/programs.js';

const CI_FILES_PER_CHART = 3;
const DEFAULTS_PER_CHART = 25;
const CACHE = join(tmpdir(), 'fieldgate-renders');

/** A chart with one set of values: a file of its `ci/`, or some of its own defaults. */
export interface Sample {
  name: string;
  chart: string;
  source: 'ci' | 'defaults';
  values: JsonObject;
  release: Release;
}

/** Gives nothing if Helm refuses. `variant` tells apart renders that the folder and the values do not. */
export async function render(
  chart: string,
  values: JsonObject,
  variant = '',
  folderOf = (): string => chart,
): Promise<Release | undefined> {
  const input = JSON.stringify(values);
  const file = join(CACHE, createHash('sha256').update([chart, input, variant].join('\n')).digest('hex'));
  if (!existsSync(file)) {
    // Helm 4 needs no cluster for this.
    const args = ['install', 'demo', folderOf(), '--values=-', '--dry-run=client', '--output=json'];
    const { stdout } = await run(await findProgram('helm', '4.2'), args, {
      input,
      env: { KUBECONFIG: join(CACHE, 'no-cluster') },
    });
    mkdirSync(CACHE, { recursive: true });
    writeFileSync(file, gzipSync(stdout, { level: 1 }));
  }
  const json = gunzipSync(readFileSync(file)).toString();
  return json.startsWith('{') ? (JSON.parse(json) as Release) : undefined;
}

function linesOf(release: Release | undefined): string[] {
  const hooks = (release?.hooks ?? []).map(({ manifest }) => manifest);
  const texts = [release?.manifest, valueAt(release, 'info', 'notes'), ...hooks];
  return texts.flatMap((text) => (typeof text === 'string' ? text.split('\n') : []));
}

/** Whether the chart with these values renders unlike `other`. Lines such as a random password's do not count. */
export async function differs(
  chart: string,
  values: JsonObject,
  other: Release | undefined,
): Promise<boolean> {
  const [ours, theirs] = [linesOf(await render(chart, values)), linesOf(other)];
  if (ours.length !== theirs.length) return true;
  if (ours.every((line, at) => line === theirs[at])) return false;
  const again = linesOf(await render(chart, values, 'again'));
  return ours.some((line, at) => line === again[at] && line !== theirs[at]);
}

export async function* samplesOf(charts: readonly string[]): AsyncGenerator<Sample> {
  for (const chart of charts) {
    const files = existsSync(join(chart, 'ci')) ? readdirSync(join(chart, 'ci')) : [];
    const sets = spread(
      files.filter((name) => name.endsWith('.yaml')),
      CI_FILES_PER_CHART,
    ).map((file) => ({ file, values: readValues(join(chart, 'ci', file)) }));
    let defaults: Json | undefined;
    let working: JsonObject = {};
    for (const { file, values } of sets) {
      const release = await render(chart, values);
      if (release === undefined || leavesOf(values).length === 0) continue;
      [defaults, working] = [release.chart?.values, values];
      yield { name: `${basename(chart)} ${file}`, chart, source: 'ci', values, release };
    }
    // A chart that needs some value renders only on top of a file that gives it.
    const bare = await render(chart, {});
    let values = bare === undefined ? working : {};
    defaults = bare?.chart?.values ?? defaults;
    for (const path of spread(leavesOf(defaults), DEFAULTS_PER_CHART)) {
      if (valueAt(values, ...path) === undefined)
        values = withValue(values, path, valueAt(defaults, ...path));
    }
    const release = defaults === undefined ? undefined : await render(chart, values);
    if (release !== undefined) {
      yield { name: `${basename(chart)} defaults`, chart, source: 'defaults', values, release };
    }
  }
}

function readValues(file: string): JsonObject {
  try {
    const { value } = parseYaml(readFileSync(file, 'utf8'));
    return isObject(value) ? value : {};
  } catch {
    return {};
  }
}

/** At most `count` items, at even steps. */
export function spread<T>(items: readonly T[], count: number): T[] {
  if (items.length <= count) return [...items];
  return Array.from(
    { length: count },
    (_, at) => items[Math.floor(((at + 0.5) * items.length) / count)] as T,
  );
}

/** A list counts as one value. */
export function leavesOf(value: Json | undefined, path: string[] = []): string[][] {
  const entries = isObject(value) ? Object.entries(value) : [];
  if (entries.length === 0) return path.length === 0 ? [] : [path];
  return entries.flatMap(([key, child]) => leavesOf(child, [...path, key]));
}

/** The path of every key, those in lists too. */
export function keysOf(value: Json | undefined, path: Path = []): Path[] {
  if (Array.isArray(value)) return value.flatMap((item, index) => keysOf(item, [...path, index]));
  if (!isObject(value)) return [];
  return Object.entries(value).flatMap(([key, child]) => [[...path, key], ...keysOf(child, [...path, key])]);
}

/** A copy with one value set, or without it. */
export function withValue(values: JsonObject, path: Path, value: Json | undefined): JsonObject {
  const copy = JSON.parse(JSON.stringify(values)) as JsonObject;
  const parent = path.slice(0, -1).reduce((at, step) => (at[step] ??= {}) as JsonObject, copy);
  if (value === undefined) Reflect.deleteProperty(parent, String(path.at(-1)));
  else parent[String(path.at(-1))] = value;
  return copy;
}

export function renamed(values: JsonObject, path: Path, name: string): JsonObject {
  return withValue(withValue(values, path, undefined), path.with(-1, name), valueAt(values, ...path));
}

/** A number that depends on the text alone, so that every run plants the same mistakes. */
export function choiceFor(text: string): number {
  return createHash('sha256').update(text).digest().readUInt32BE();
}

/** Swaps, drops or doubles a letter, changes its case, or adds or drops a plural. */
export function misspelt(name: string, choice: number): string {
  const at = choice % name.length;
  const [before, here, after] = [name.slice(0, at), name.charAt(at), name.slice(at + 1)];
  const typos = [
    before + after.charAt(0) + here + after.slice(1),
    before + after,
    before + here + here + after,
    before + (here === here.toUpperCase() ? here.toLowerCase() : here.toUpperCase()) + after,
    name.endsWith('s') ? name.slice(0, -1) : `${name}s`,
  ].filter((typo) => typo !== name && typo !== '');
  return typos[(choice >>> 8) % typos.length] as string;
}
