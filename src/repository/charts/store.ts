import { createHash } from 'node:crypto';
import { copyFileSync, existsSync, mkdirSync, readdirSync, renameSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { isWithin } from '../../manifest/files.js';
import { arrayAt, stringAt, type Json } from '../../manifest/json.js';
import { once } from '../../pipeline/once.js';
import { enter } from '../bounds.js';
import { asGap, GapError } from '../gap.js';
import { searchFolder } from '../search.js';
import { orNone, readSources, type Spot } from '../sources.js';
import type { Workspace } from '../workspace.js';
import { CHART_FILE, readChartFile, toLoadedChart, versionAt, type LoadedChart } from './chart.js';
import { readChartFiles } from './files.js';

const MAX_DEPENDENCIES = 200;

/** A chart that is kept elsewhere. */
export interface RemoteChart {
  name: string;
  /** A version or a range. */
  version?: string;
  /** The chart repository or registry, if it is known. */
  repository?: string;
  plainHttp?: boolean;
}

/** Each chart is read once, and comes with the dependencies that could be had. Both throw a GapError. */
export interface ChartStore {
  load: (path: string) => Promise<LoadedChart>;
  find: (chart: RemoteChart, spot: () => Spot) => Promise<LoadedChart>;
}

interface Candidate {
  name: string;
  version: string;
  path: string;
}

/** `folders` are those of `--charts`. */
export function openChartStore(root: string, folders: readonly string[], workspace: Workspace): ChartStore {
  let given: Candidate[] | undefined;
  const read = once(async (path: string) => {
    const bounds = folders.find((folder) => isWithin(folder, path) && !isWithin(root, path)) ?? root;
    return { bounds, chart: toLoadedChart(await readChartFiles(path, bounds), path) };
  });

  const locate = once(
    async ([chart, spot]: [RemoteChart, () => Spot]): Promise<string> => {
      const found = await choose((given ??= folders.flatMap(candidatesIn)), chart);
      if (found !== undefined) return found.path;
      const cached = await choose(cachedOf(chart), chart);
      // What a range means changes with each release of the chart.
      if (cached !== undefined && (!workspace.allowNetwork || cached.version === chart.version))
        return cached.path;
      return pull(chart, workspace, spot);
    },
    ([chart]) => JSON.stringify(chart),
  );

  const complete = async (
    chart: LoadedChart,
    bounds: string,
    room: { left: number },
  ): Promise<LoadedChart> => {
    const subcharts = [...chart.subcharts];
    const missing = new Map<string, GapError>();
    for (const dependency of chart.dependencies) {
      const name = stringAt(dependency, 'name') ?? '';
      if (subcharts.some((subchart) => subchart.name === name)) continue;
      const repository = stringAt(dependency, 'repository');
      const folder = chart.files.get(CHART_FILE)?.path;
      try {
        const path =
          repository?.startsWith('file://') && folder !== undefined
            ? enter(bounds, dirname(folder), repository.slice('file://'.length), () => chart.spot).path
            : await locate([
                { name, repository, version: lockedVersion(chart, dependency) },
                () => chart.spot,
              ]);
        subcharts.push(await load(path, room));
      } catch (error) {
        const gap = asGap(error);
        if (!gap.isExcused) throw gap;
        missing.set(name, gap);
      }
    }
    return { ...chart, subcharts, missing };
  };

  const load = async (path: string, room: { left: number }): Promise<LoadedChart> => {
    const { chart, bounds } = await read(path);
    if (room.left-- < 0)
      throw new GapError(
        chart.spot,
        `dependencies lead in a circle, or past the limit of ${MAX_DEPENDENCIES} charts`,
      );
    return complete(chart, bounds, room);
  };

  const loadOnce = once((path: string) => load(path, { left: MAX_DEPENDENCIES }));
  return { load: loadOnce, find: async (chart, spot) => loadOnce(await locate([chart, spot])) };
}

function lockedVersion(chart: LoadedChart, dependency: Json): string | undefined {
  const lock = readChartFile(chart, 'Chart.lock') ?? readChartFile(chart, 'requirements.lock');
  const locked = arrayAt(lock?.value, 'dependencies').find(
    (entry) => stringAt(entry, 'name') === stringAt(dependency, 'name'),
  );
  return versionAt(locked ?? dependency, 'version');
}

function candidatesIn(folder: string): Candidate[] {
  const wants = (name: string): boolean => name === CHART_FILE || name.endsWith('.tgz');
  const { files } = searchFolder(folder, { root: folder, excludes: () => false, wants });
  return files.flatMap((file) => {
    if (file.endsWith('.tgz')) return archiveNamed(file);
    const metadata = orNone(() => readSources(file))[0]?.value;
    return [
      {
        name: stringAt(metadata, 'name') ?? '',
        version: versionAt(metadata, 'version') ?? '',
        path: dirname(file),
      },
    ];
  });
}

// Helm names an archive NAME-VERSION.tgz.
function archiveNamed(path: string): Candidate[] {
  const [, name, version] = /^(.+?)-(v?\d+\.\d+.*)\.tgz$/.exec(basename(path)) ?? [];
  return name === undefined || version === undefined ? [] : [{ name, version, path }];
}

async function choose(
  candidates: readonly Candidate[],
  { name, version = '*' }: RemoteChart,
): Promise<Candidate | undefined> {
  const named = candidates.filter((candidate) => candidate.name === name);
  const exact = named.find((candidate) => candidate.version === version);
  if (exact !== undefined || named.length === 0) return exact;
  const { default: semver } = await import('semver');
  const best = semver.maxSatisfying(
    named.map((candidate) => candidate.version),
    version.replaceAll(',', ' '),
    { loose: true },
  );
  return named.find((candidate) => candidate.version === best);
}

export async function isVersionOf(
  { name, version }: LoadedChart,
  wanted: string | undefined,
): Promise<boolean> {
  return (
    wanted === undefined ||
    (await choose([{ name, version, path: '' }], { name, version: wanted })) !== undefined
  );
}

function cacheOf({ repository = '', name }: RemoteChart): string {
  const key = createHash('sha256').update(`${repository}\n${name}`).digest('hex').slice(0, 32);
  return join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'fieldgate', 'charts', key);
}

function cachedOf(chart: RemoteChart): Candidate[] {
  const folder = cacheOf(chart);
  const names = existsSync(folder) ? readdirSync(folder) : [];
  return names
    .flatMap((file) => archiveNamed(join(folder, file)))
    .map((found) => ({ ...found, name: chart.name }));
}

async function pull(chart: RemoteChart, workspace: Workspace, spot: () => Spot): Promise<string> {
  const { name, version, repository = '', plainHttp } = chart;
  const lacking = (advice: string): GapError =>
    new GapError(spot(), `chart ${name}${version === undefined ? '' : ` ${version}`} ${advice}`, {
      isExcused: true,
      isGeneral: true,
    });
  const canPull = /^(https?|oci):\/\//.test(repository) && /^\w[\w./-]*$/.test(name);
  if (!canPull) throw lacking('is not at hand; give it with --charts');
  if (!workspace.allowNetwork) throw lacking('is not at hand; give it with --charts, or use --allow-network');

  const folder = workspace.writeFolder([]);
  const isOci = repository.startsWith('oci:');
  const args = [
    ...['pull', `--destination=${folder}`],
    ...(version === undefined ? [] : [`--version=${version}`]),
    ...(plainHttp ? ['--plain-http'] : []),
    ...(isOci ? [`${repository.replace(/\/$/, '')}/${name}`] : [`--repo=${repository}`, name]),
  ];
  const { succeeded } = await workspace.run('helm', args, spot);
  const [archive] = readdirSync(folder);
  if (!succeeded || archive === undefined) throw lacking('could not be pulled');
  try {
    const cached = join(cacheOf(chart), archive);
    mkdirSync(dirname(cached), { recursive: true });
    // Another run may read the cache meanwhile.
    copyFileSync(join(folder, archive), `${cached}.${process.pid}`);
    renameSync(`${cached}.${process.pid}`, cached);
    return cached;
  } catch {
    return join(folder, archive);
  }
}
