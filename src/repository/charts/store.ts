import { dirname, relative, sep } from 'node:path';
import { isWithin } from '../../manifest/files.js';
import { arrayAt, stringAt, type Json } from '../../manifest/json.js';
import { memoise } from '../../manifest/memoise.js';
import type { FilePlace } from '../../manifest/manifest.js';
import { enter } from '../bounds.js';
import { asGap, GapError } from '../gap.js';
import type { Workspace } from '../workspace.js';
import { candidatesIn, choose, type StoredChart } from './candidates.js';
import { CHART_FILE, readChartFile, toLoadedChart, versionAt, type LoadedChart } from './chart.js';
import { readChartFiles } from './files.js';
import { cachedOf, pull, type RemoteChart } from './pull.js';

const MAX_DEPENDENCIES = 200;

/** Each chart is read once, and comes with the dependencies that could be had. Both throw a GapError. */
export interface ChartStore {
  load: (path: string) => Promise<LoadedChart>;
  find: (chart: RemoteChart, place: () => FilePlace) => Promise<LoadedChart>;
}

/** `folders` are those of `--charts`. */
export function openChartStore(root: string, folders: readonly string[], workspace: Workspace): ChartStore {
  const chartsIn = memoise(candidatesIn);
  const read = memoise(async (path: string) => {
    const bounds = folders.find((folder) => isWithin(folder, path) && !isWithin(root, path)) ?? root;
    return { bounds, chart: toLoadedChart(await readChartFiles(path, bounds), path) };
  });

  const isSound = (path: string): Promise<boolean> =>
    read(path).then(
      () => true,
      () => false,
    );

  const download = memoise(
    async ([chart, place]: [RemoteChart, () => FilePlace]): Promise<string> => {
      const cached = await choose(cachedOf(chart), chart);
      // What a range means changes with each release of the chart.
      const isCurrent = cached !== undefined && (!workspace.allowNetwork || cached.version === chart.version);
      return isCurrent && (await isSound(cached.path)) ? cached.path : pull(chart, workspace, place, isSound);
    },
    ([chart]) => JSON.stringify(chart),
  );

  const locate = async (chart: RemoteChart, place: () => FilePlace): Promise<string> =>
    (await choose(folders.flatMap(chartsIn), chart))?.path ?? download([chart, place]);

  /** A repository often holds the sources of the charts that its other charts take from a registry. */
  const locateDependency = async (wanted: RemoteChart, { place }: LoadedChart): Promise<string> => {
    const distance = ({ path }: StoredChart): number => relative(place.file, path).split(sep).length;
    const nearby = (isWithin(root, place.file) ? chartsIn(root) : [])
      .filter(({ name, isWrapper }) => name === wanted.name && !isWrapper)
      .sort((a, b) => distance(a) - distance(b));
    const found = (await choose(folders.flatMap(chartsIn), wanted)) ?? (await choose(nearby, wanted));
    return found?.path ?? download([wanted, () => place]);
  };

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
            ? enter(bounds, dirname(folder), repository.slice('file://'.length), () => chart.place).path
            : await locateDependency({ name, repository, version: lockedVersion(chart, dependency) }, chart);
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
        chart.place,
        `dependencies lead in a circle, or past the limit of ${MAX_DEPENDENCIES} charts`,
      );
    return complete(chart, bounds, room);
  };

  const loadOnce = memoise((path: string) => load(path, { left: MAX_DEPENDENCIES }));
  return { load: loadOnce, find: async (chart, place) => loadOnce(await locate(chart, place)) };
}

function lockedVersion(chart: LoadedChart, dependency: Json): string | undefined {
  const lock = readChartFile(chart, 'Chart.lock') ?? readChartFile(chart, 'requirements.lock');
  const locked = arrayAt(lock?.value, 'dependencies').find(
    (entry) => stringAt(entry, 'name') === stringAt(dependency, 'name'),
  );
  return versionAt(locked ?? dependency, 'version');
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
