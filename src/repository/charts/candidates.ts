// The charts that are at hand, by name and version.
import { basename, dirname, join } from 'node:path';
import { arrayAt, stringAt } from '../../manifest/json.js';
import { searchFolder } from '../search.js';
import { orNone, readSources } from '../sources.js';
import { CHART_FILE, REQUIREMENTS_FILE, versionAt } from './chart.js';

export interface StoredChart {
  name: string;
  version: string;
  path: string;
  /** It depends on a chart of its own name, so it is not that chart, even with the same version. */
  isWrapper?: boolean;
}

export function candidatesIn(folder: string): StoredChart[] {
  const wants = (name: string): boolean =>
    name === CHART_FILE || name === REQUIREMENTS_FILE || name.endsWith('.tgz');
  const { files } = searchFolder(folder, { root: folder, excludes: () => false, wants });
  const found = new Set(files);
  return files.flatMap((file) => {
    if (file.endsWith('.tgz')) return archiveNamed(file);
    if (basename(file) !== CHART_FILE) return [];
    const metadata = orNone(() => readSources(file))[0]?.value;
    const name = stringAt(metadata, 'name') ?? '';
    const requirements = join(dirname(file), REQUIREMENTS_FILE);
    const lists = [
      metadata,
      found.has(requirements) ? orNone(() => readSources(requirements))[0]?.value : undefined,
    ];
    const dependencies = lists.flatMap((list) => arrayAt(list, 'dependencies'));
    return [
      {
        name,
        version: versionAt(metadata, 'version') ?? '',
        path: dirname(file),
        isWrapper: dependencies.some((dependency) => stringAt(dependency, 'name') === name),
      },
    ];
  });
}

// Helm names an archive NAME-VERSION.tgz.
export function archiveNamed(path: string): StoredChart[] {
  const [, name, version] = /^(.+?)-(v?\d+\.\d+.*)\.tgz$/.exec(basename(path)) ?? [];
  return name === undefined || version === undefined ? [] : [{ name, version, path }];
}

/** The first that has exactly this version, or else the newest in the range. */
export async function choose(
  candidates: readonly StoredChart[],
  { name, version = '*' }: { name: string; version?: string },
): Promise<StoredChart | undefined> {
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
