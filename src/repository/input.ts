// The read stage of `check`: files, pipes, folders and charts, as sets of manifests.
import { dirname, join } from 'node:path';
import {
  EMPTY_FILE,
  gitRootOf,
  InputError,
  isOnDisk,
  isWithin,
  realPath,
  statsOf,
} from '../manifest/files.js';
import { readFiles, type ManifestSet } from '../pipeline/read.js';
import { trustIn } from './partly-known.js';
import type { Verdict } from '../pipeline/verdict.js';
import type { FindCrd } from '../schema/crd-index.js';
import type { SchemaSource } from '../schema/kind.js';
import { crdCatalogue } from './crds.js';
import { readStreams } from './file-documents.js';
import { excused, GapError } from './gap.js';
import { readRepository, type Repository } from './repository.js';
import { toExcludes, type Patterns } from './search.js';
import { shownAs, shownVerdicts } from './shown.js';
import { openWorkspace } from './workspace.js';

export interface InputOptions {
  namespace?: string;
  release?: string;
  values?: readonly string[];
  /** `--values`, `--set` and `--set-string`, as Helm takes them. */
  valueFlags: readonly string[];
  allowNetwork?: boolean;
  since?: string;
  /** The files and folders of the configuration and the schemas. */
  settings: readonly string[];
  excludes: readonly Patterns[];
  chartFolders: readonly string[];
  schemas: SchemaSource;
  /** Those of `--crds`, then those of `.fieldgate.yaml`. */
  givenCrds: readonly FindCrd[];
  /** Takes each document that is plainly not a manifest, or that its deployer leaves out. */
  onOther: () => void;
  onProgress: (text: string) => void;
}

export interface InputSet {
  set: ManifestSet;
  /** The CRDs from outside the set. */
  otherCrds: FindCrd;
  /** What the cluster holds of the release that `--release` names bears on this set. */
  isNamedRelease: boolean;
  /** Puts the set's verdicts at the file and line to change, named as the user would name it. */
  shown: (verdicts: readonly Verdict[]) => readonly Verdict[];
}

export interface Input {
  /** The plain files, and then each build and each release. A set is parsed when its turn comes. */
  sets: (() => InputSet)[];
  /** What could not be read or rendered, failures first. It is whole once the sets have been read. */
  gaps: () => GapError[];
}

export async function readInput(paths: readonly string[], options: InputOptions): Promise<Input> {
  const onDisk = paths.filter(isOnDisk);
  const streams = await readStreams(
    paths.filter((path) => !isOnDisk(path)),
    options.onOther,
  );
  const repositories = await readRepositories(onDisk, options);
  const show = shownAs([...onDisk, ...(options.values ?? [])]);
  const crds = crdCatalogue(repositories, options.givenCrds);

  const patches = new Set<string>();
  const inPatches: GapError[] = [];
  const documents = (function* () {
    yield* streams;
    for (const repository of repositories) yield* repository.documents(show, (file) => patches.add(file));
  })();
  const files = (): InputSet => ({
    set: { ...readFiles(documents, options), trustIn },
    otherCrds: crds.forFiles,
    isNamedRelease: true,
    // A patch need not be an object that a cluster knows, so what cannot be checked of it fails no run.
    shown: (verdicts) =>
      verdicts.filter((verdict) => {
        const { file = '', line } = verdict.subject;
        if (verdict.status !== 'unchecked' || !patches.has(file)) return true;
        inPatches.push(
          excused({ file, line }, `it seems to be a patch that is out of use: ${verdict.reason}`),
        );
        return false;
      }),
  });
  const rendered = repositories.flatMap((repository) =>
    repository.rendered.map((read) => (): InputSet => {
      const { set, chart } = read();
      return {
        set,
        otherCrds: crds.forRendered(chart),
        isNamedRelease: set.origin.type === 'release' && set.release === options.release,
        shown: (verdicts) => shownVerdicts(verdicts, set, show),
      };
    }),
  );

  const isEmptyFile = (path: string): boolean =>
    statsOf(path)?.isFile() === true && statsOf(path)?.size === 0;
  const empty = paths.every(isEmptyFile) ? paths.map((file) => new GapError({ file }, EMPTY_FILE)) : [];
  return {
    sets: [files, ...rendered],
    gaps: () => [
      ...empty,
      ...repositories
        .flatMap(({ gaps }) => gaps())
        .sort((a, b) => Number(a.isExcused) - Number(b.isExcused))
        .map((gap) => new GapError({ ...gap.place, file: show(gap.place.file) }, gap.message, gap)),
      ...inPatches,
    ],
  };
}

async function readRepositories(paths: readonly string[], options: InputOptions): Promise<Repository[]> {
  const isChart = (path: string): boolean =>
    path.endsWith('.tgz') || statsOf(join(path, 'Chart.yaml')) !== undefined;
  if (options.valueFlags.length > 0 && !paths.some(isChart))
    throw new InputError('--values and --set are for a chart; name its folder or .tgz');
  const given = {
    ...options,
    values: (options.values ?? []).map(realPath),
    sets: options.valueFlags.filter((flag) => flag.startsWith('--set')),
    excludes: toExcludes(options.excludes.map(({ folder, lines }) => ({ folder: realPath(folder), lines }))),
    chartFolders: options.chartFolders.map(realPath),
    settings: [...options.settings, ...options.chartFolders, ...(options.values ?? [])]
      .filter(isOnDisk)
      .map(realPath),
  };

  const workspace = openWorkspace(options.allowNetwork ?? false, (done, all) =>
    options.onProgress(`rendering: ${done} of ${all}`),
  );
  try {
    const repositories: Repository[] = [];
    for (const [root, own] of byRoot(paths))
      repositories.push(await readRepository(root, own, { ...given, workspace }));
    return repositories;
  } finally {
    workspace.close();
    options.onProgress('');
  }
}

/** A path's repository is its git checkout, or else the working folder, or else its own folder. */
function byRoot(paths: readonly string[]): Map<string, string[]> {
  const here = realPath('.');
  return Map.groupBy(paths.map(realPath), (path) => {
    const folder = statsOf(path)?.isDirectory() ? path : dirname(path);
    return gitRootOf(folder) ?? (isWithin(here, folder) ? here : folder);
  });
}
