// What is where in a repository: charts, kustomizations, and the files that belong to neither.
import { existsSync } from 'node:fs';
import { basename, dirname, join, posix, relative } from 'node:path';
import { readDocuments } from '../manifest/documents.js';
import { foldersUp, isWithin, KUSTOMIZATION_FILES } from '../manifest/files.js';
import { memoise } from '../manifest/memoise.js';
import { findFromRoot } from './bounds.js';
import { CHART_FILE } from './charts/chart.js';
import { openKustomizations, type Kustomization, type Kustomizations } from './kustomize/kustomization.js';
import { searchFolder, type Excludes } from './search.js';
import { orNone, textOfFile } from './sources.js';

const OF_CHART = /^((templates|charts|ci)\/|(Chart|values|requirements)\.yaml$|values\.schema\.json$)/;

export interface Layout {
  root: string;
  kustomizations: Kustomizations;
  /** The kustomizations that these files are, or lie below. */
  kustomizationsAround: (files: readonly string[]) => Kustomization[];
  /** The folder of the chart that a file is a part of. A subchart is a part of its parent, and `crds/` of none. */
  chartOf: (file: string) => string | undefined;
  /** Whether a git URL is this repository's. Absent where that cannot be told. */
  isOwnUrl: (url: string | undefined) => boolean | undefined;
  /** Follows a path of a source. Where it is not known whether that is this repository, a path that exists here is taken for a sign. */
  pathIn: (isOwn: boolean | undefined, path: string, from: string) => string | undefined;
  /** What Flux takes from a folder with no kustomization: its manifests, and the kustomizations below it. */
  resourcesIn: (folder: string) => string[];
}

export function openLayout(root: string, excludes: Excludes): Layout {
  const kustomizations = openKustomizations(root);
  let remotes: string[] | undefined;
  const isChart = memoise((folder: string) => existsSync(join(folder, CHART_FILE)));
  const chartOf = (file: string): string | undefined =>
    foldersUp(dirname(file), root).findLast((folder) => {
      if (!isChart(folder)) return false;
      const name = relative(folder, file);
      // Any other file may be one that a template reads with `tpl`.
      return (
        OF_CHART.test(name) ||
        (!name.startsWith('crds/') && orNone(() => [textOfFile(file)]).some((text) => text.includes('{{')))
      );
    });

  const resourcesIn = (folder: string): string[] => {
    const found = searchFolder(folder, {
      root,
      excludes,
      ignoreFiles: ['.sourceignore', '.gitignore'],
    }).files.flatMap((file) => {
      if (!isWithin(folder, file) || chartOf(file) !== undefined) return [];
      const holder = foldersUp(dirname(file), folder).map(kustomizations.at).findLast(Boolean);
      if (holder !== undefined) return holder.isComponent ? [] : [holder.folder];
      const documents = /\.ya?ml$/.test(file) ? orNone(() => [...readDocuments(textOfFile(file))]) : [];
      const isResource = documents.every(
        (one) => one.status === 'manifest' && one.object.metadata !== undefined,
      );
      return documents.length > 0 && isResource ? [file] : [];
    });
    return [...new Set(found)];
  };

  return {
    root,
    kustomizations,
    chartOf,
    kustomizationsAround: (files) => {
      const folders = new Set(
        files
          .filter((file) => !KUSTOMIZATION_FILES.includes(basename(file)) || chartOf(file) === undefined)
          .map((file) => dirname(file)),
      );
      const all = new Set([...folders].flatMap((folder) => foldersUp(folder, root).reverse()));
      return [...all]
        .flatMap((folder) => kustomizations.at(folder) ?? [])
        .filter(({ file }) => chartOf(file) === undefined);
    },
    isOwnUrl: (url) => {
      remotes ??= remotesOf(root);
      // A fork has another owner and the same name.
      return url === undefined || remotes.length === 0
        ? undefined
        : [basename(root).toLowerCase(), ...remotes].includes(repositoryName(url));
    },
    pathIn: (isOwn, path, from) => {
      const isRoot = /^\.?\/?$/.test(posix.normalize(path));
      return (isOwn ?? !isRoot) ? findFromRoot(root, from, path)?.path : undefined;
    },
    resourcesIn: memoise(resourcesIn),
  };
}

function remotesOf(root: string): string[] {
  const config = orNone(() => [textOfFile(join(root, '.git', 'config'))]).join('');
  return [...config.matchAll(/^\[remote [^[]*?^\s*url\s*=\s*(\S+)/gm)].map(([, url = '']) =>
    repositoryName(url),
  );
}

function repositoryName(url: string): string {
  return posix.basename(url.toLowerCase()).replace(/\.git$/, '');
}
