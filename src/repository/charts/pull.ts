// Pulls charts, and keeps them in the user's cache folder.
import { createHash } from 'node:crypto';
import { copyFileSync, mkdirSync, readdirSync, renameSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import type { FilePlace } from '../../manifest/manifest.js';
import { GapError } from '../gap.js';
import type { Workspace } from '../workspace.js';
import { archiveNamed, type StoredChart } from './candidates.js';

/** A chart that is kept elsewhere. */
export interface RemoteChart {
  name: string;
  /** A version or a range. */
  version?: string;
  /** The chart repository or registry, if it is known. */
  repository?: string;
  plainHttp?: boolean;
}

function cacheOf({ repository = '', name }: RemoteChart): string {
  const key = createHash('sha256').update(`${repository}\n${name}`).digest('hex').slice(0, 32);
  return join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'fieldgate', 'charts', key);
}

export function cachedOf(chart: RemoteChart): StoredChart[] {
  const folder = cacheOf(chart);
  try {
    return readdirSync(folder)
      .flatMap((file) => archiveNamed(join(folder, file)))
      .map((found) => ({ ...found, name: chart.name }));
  } catch {
    return [];
  }
}

/** Gives the archive's path, or throws a GapError. A sound archive replaces the cache's copy. */
export async function pull(
  chart: RemoteChart,
  workspace: Workspace,
  place: () => FilePlace,
  isSound: (archive: string) => Promise<boolean>,
): Promise<string> {
  const { name, version, repository = '', plainHttp } = chart;
  const lacking = (advice: string): GapError =>
    new GapError(place(), `chart ${name}${version === undefined ? '' : ` ${version}`} ${advice}`, {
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
  const { succeeded } = await workspace.run('helm', args, place);
  const [archive] = readdirSync(folder);
  if (!succeeded || archive === undefined) throw lacking('could not be pulled');
  const pulled = join(folder, archive);
  if (!(await isSound(pulled))) throw lacking('was pulled, but its archive cannot be read');
  try {
    const cached = join(cacheOf(chart), archive);
    mkdirSync(dirname(cached), { recursive: true });
    // Another run may read the cache meanwhile.
    copyFileSync(pulled, `${cached}.${process.pid}`);
    renameSync(`${cached}.${process.pid}`, cached);
  } catch {
    // Without a cache, the next run pulls it again.
  }
  return pulled;
}
