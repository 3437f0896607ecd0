import { realpathSync } from 'node:fs';
import { dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { causeOf, gitRootOf, InputError, isWithin } from '../manifest/files.js';
import type { Document } from '../manifest/manifest.js';
import { checkSet } from '../pipeline/pipeline.js';
import { readFiles } from '../pipeline/read.js';
import type { Setting } from '../pipeline/run.js';
import { trustIn } from '../pipeline/standing.js';
import { addVerdicts, type Results } from '../report/results.js';
import { recorder } from '../repository/record.js';
import { readRepository, type Repository } from '../repository/repository.js';
import { toExcludes } from '../repository/search.js';
import { openWorkspace } from '../repository/workspace.js';
import { firstOf, type FindCrd } from '../schema/crd-index.js';
import type { CheckOptions } from './check-flags.js';
import type { Project } from './load-configuration.js';
import { statsOf } from './read-files.js';

interface Check {
  options: CheckOptions;
  project: Project | undefined;
  setting: Setting & { otherCrds: FindCrd };
  results: Results;
}

/** `named` are the documents of the other paths, which are checked together with the plain files of these. */
export async function checkRepositories(
  paths: readonly string[],
  named: Iterable<Document>,
  check: Check,
): Promise<void> {
  const { options, setting, results } = check;
  const repositories = await readAll(paths, check);
  const show = shownAs([...paths, ...(options.values ?? [])]);
  const renderedCrds = firstOf(...repositories.map((repository) => repository.renderedCrds));
  const fileCrds = firstOf(...repositories.map((repository) => repository.fileCrds));

  const documents = (function* () {
    yield* named;
    for (const repository of repositories) {
      for (const document of repository.documents)
        yield { ...document, place: { ...document.place, file: show(document.place.file ?? '') } };
    }
  })();
  const files = { ...readFiles(documents, options), trustIn };
  addVerdicts(
    results,
    await checkSet(files, { ...setting, otherCrds: firstOf(renderedCrds, setting.otherCrds) }),
  );

  const record = recorder(results, show);
  const rendered = repositories.flatMap((repository) => repository.rendered);
  for (const [index, read] of rendered.entries()) {
    progress(`checking: ${index + 1} of ${rendered.length}`);
    const { set, ownCrds = () => undefined } = read();
    const otherCrds = firstOf(ownCrds, renderedCrds, fileCrds, setting.otherCrds);
    // The installed release that `--release` names says nothing of the others.
    const target =
      set.origin.type === 'release' && set.release === options.release ? setting.target : undefined;
    record.verdicts(await checkSet(set, { ...setting, otherCrds, target }), set);
  }
  progress('');
  record.gaps(repositories.flatMap(({ gaps }) => gaps));
}

async function readAll(
  paths: readonly string[],
  { options, project, setting, results }: Check,
): Promise<Repository[]> {
  const isChart = (path: string): boolean =>
    path.endsWith('.tgz') || statsOf(join(path, 'Chart.yaml')) !== undefined;
  if (options.valueFlags.length > 0 && !paths.some(isChart))
    throw new InputError('--values and --set are for a chart; name its folder or .tgz');
  const here = realPath('.');
  const byRoot = new Map<string, string[]>();
  for (const path of paths.map(realPath)) {
    const folder = statsOf(path)?.isDirectory() ? path : dirname(path);
    const root = gitRootOf(folder) ?? (isWithin(here, folder) ? here : folder);
    byRoot.set(root, [...(byRoot.get(root) ?? []), path]);
  }
  const given = {
    ...options,
    values: (options.values ?? []).map(realPath),
    sets: options.valueFlags.filter((flag) => flag.startsWith('--set')),
    excludes: toExcludes([
      { folder: here, lines: (options.exclude ?? []).map((pattern) => pattern.replace(/^\.\//, '/')) },
      { folder: project?.folder ?? here, lines: project?.exclude ?? [] },
    ]),
    chartFolders: [...(options.charts ?? []), ...(project?.charts ?? [])].map(realPath),
    schemas: setting.schemas,
    givenCrds: setting.otherCrds,
    onOther: () => results.summary.skipped++,
  };

  const workspace = openWorkspace(options.allowNetwork ?? false, (done, all) =>
    progress(`rendering: ${done} of ${all}`),
  );
  try {
    const repositories: Repository[] = [];
    for (const [root, own] of byRoot)
      repositories.push(await readRepository(root, own, { ...given, workspace }));
    return repositories;
  } finally {
    workspace.close();
    progress('');
  }
}

function progress(text: string): void {
  if (process.stderr.isTTY) process.stderr.write(`\r\x1b[K${text}`);
}

function realPath(path: string): string {
  try {
    return realpathSync.native(path);
  } catch (error) {
    throw new InputError(`${path}: ${causeOf(error)}`);
  }
}

/** Writes a real path the way that the user wrote the one that it lies in. */
function shownAs(paths: readonly string[]): (file: string) => string {
  const given = paths.map((path) => ({ path, real: realPath(path) }));
  const exact = new Map(given.map(({ path, real }) => [real, path]));
  const folders = given.filter(({ real }) => statsOf(real)?.isDirectory());
  const here = realPath('.');
  return (file) => {
    if (!isAbsolute(file)) return file;
    const holder = folders.find(({ real }) => isWithin(real, file));
    if (holder !== undefined) return exact.get(file) ?? join(holder.path, relative(holder.real, file));
    return (
      exact.get(file) ?? (paths.every((path) => isAbsolute(path)) ? resolve(file) : relative(here, file))
    );
  };
}
