// The read stage for a repository: all that it deploys, as sets of manifests. Paths are absolute, with links resolved.
import { dirname, relative } from 'node:path';
import { causeOf, foldersUp, readText } from '../manifest/files.js';
import { arrayAt, valueAt } from '../manifest/json.js';
import type { Document } from '../manifest/manifest.js';
import { readFiles } from '../pipeline/read.js';
import { trustIn } from '../pipeline/standing.js';
import { firstOf, type FindCrd } from '../schema/crd-index.js';
import { UnavailableError, type SchemaSource } from '../schema/kind.js';
import type { LoadedChart } from './charts/chart.js';
import { openHelm } from './charts/helm.js';
import type { Installed } from './charts/install.js';
import { addOwnCharts, missingOf, type ChartOptions } from './charts/own-charts.js';
import { openChartStore } from './charts/store.js';
import { crdsInFiles, type CrdHolders } from './crds.js';
import { fileDocuments } from './file-documents.js';
import { openDeployments, type Deployments } from './deployments.js';
import type { GapError } from './gap.js';
import { resourcesOf } from './kustomize/kustomization.js';
import { openLayout, type Layout } from './layout.js';
import type { Excludes } from './search.js';
import { select, type Selection } from './selection.js';
import type { RenderedSet, Show } from './shown.js';
import type { Workspace } from './workspace.js';

export interface RepositoryOptions extends ChartOptions {
  excludes: Excludes;
  /** The folders of `--charts`. */
  chartFolders: readonly string[];
  workspace: Workspace;
  schemas: SchemaSource;
  givenCrds: readonly FindCrd[];
  /** Takes each document that is plainly not a manifest. */
  onOther: () => void;
}

/** A set that was built or rendered. Each is parsed when its turn comes. */
export type Rendered = () => { set: RenderedSet; chart?: LoadedChart };

export interface Repository {
  /** Those of the files that are deployed as they are written. */
  documents: (show: Show) => Iterable<Document>;
  rendered: Rendered[];
  crds: CrdHolders;
  gaps: () => GapError[];
}

export async function readRepository(
  root: string,
  paths: readonly string[],
  options: RepositoryOptions,
): Promise<Repository> {
  const { workspace, excludes } = options;
  const layout = openLayout(root, excludes);
  const selection = select(paths, layout, excludes);
  const inFiles = crdsInFiles(() =>
    [...selection.files].filter((file) => layout.chartOf(file) === undefined),
  );
  const findCrd = firstOf(inFiles, ...options.givenCrds);
  const helm = openHelm(workspace, async (type) => {
    try {
      return (await options.schemas.lookup(type)) ?? findCrd(type);
    } catch (error) {
      // The objects of that kind will say so.
      if (error instanceof UnavailableError) return undefined;
      throw error;
    }
  });
  const gaps: GapError[] = [];
  const renderers = {
    root,
    workspace,
    helm,
    charts: openChartStore(root, options.chartFolders, workspace),
    onGap: (gap: GapError) => void gaps.push(gap),
  };

  const deployments = openDeployments(selection, layout, excludes, renderers);
  await deployments.settle();
  await addOwnCharts(paths, selection, layout, deployments, renderers, options);
  await deployments.settle();

  const { builds, installs } = deployments;
  return {
    documents: (show) => looseDocuments(selection, layout, deployments, options.onOther, show),
    rendered: [
      ...builds.map((build): Rendered => () => {
        const documents = deployments.objectsOf(build);
        return { set: { ...readFiles(documents, options), documents, trustIn } };
      }),
      ...installs.map((installed): Rendered => () => {
        const set = installed.read();
        // The objects of `helmCharts` are checked as kustomize left them.
        return {
          set: installed.install.isInKustomization ? { ...set, documents: [] } : set,
          chart: installed.install.chart,
        };
      }),
    ],
    crds: {
      built: builds.flatMap(({ objects }) => objects),
      installed: installs.map(({ install, output }) => ({ chart: install.chart, output })),
      inFiles,
    },
    // Renders end in any order.
    gaps: () => [...selection.gaps, ...gaps.sort(bySpot), ...gapsOf(installs)],
  };
}

function bySpot({ spot: a }: GapError, { spot: b }: GapError): number {
  return a.file === b.file ? (a.line ?? 0) - (b.line ?? 0) : a.file < b.file ? -1 : 1;
}

function gapsOf(installs: readonly Installed[]): GapError[] {
  const rendered = new Set(
    installs.filter(({ gap }) => gap === undefined).map(({ install }) => install.chart),
  );
  return installs.flatMap(({ install, gap }) => {
    const missing = missingOf(install.chart);
    // Many a chart demands a value that has no default.
    const isExpected = install.forAuthor && rendered.has(install.chart);
    return gap === undefined || isExpected || (gap.isExcused && missing.length > 0)
      ? missing
      : [...missing, gap];
  });
}

function* looseDocuments(
  selection: Selection,
  layout: Layout,
  deployments: Deployments,
  onOther: () => void,
  show: Show,
): Generator<Document> {
  const { builds } = deployments;
  const built = new Set(builds.flatMap(({ objects }) => objects.map(({ file }) => file)));
  const resources = new Set(selection.kustomizations.flatMap(resourcesOf));
  // Many repositories complete all their Flux objects with a patch, which one that is out of use has not had.
  const hasDefaults = selection.deployers.some(({ object }) =>
    arrayAt(object, 'spec', 'patches').some((patch) =>
      /fluxcd|Kustomization|HelmRelease/.test(JSON.stringify(valueAt(patch, 'target') ?? '')),
    ),
  );
  for (const file of selection.files) {
    const isNamed = selection.named.has(file);
    if (built.has(file) || layout.chartOf(file) !== undefined) continue;
    const isPart = deployments.isTaken(file) || selection.isRead(file);
    if (isPart && !(isNamed && resources.has(file))) {
      if (!deployments.isTaken(file)) onOther();
      continue;
    }
    // Beside a kustomization that does not list it, it may be a patch that is out of use.
    const beside = foldersUp(dirname(file), layout.root).find((folder) => layout.kustomizations.at(folder));
    const isCalledPatch =
      !isPart && beside !== undefined && /(^|[^a-z])patch(es)?[^a-z]/i.test(relative(beside, file));
    const mayBePatch = isPart || isCalledPatch || (!isNamed && beside !== undefined);
    try {
      const text = readText(file);
      if ((isCalledPatch && !isNamed) || (beside !== undefined && /\$patch["']?:/.test(text))) onOther();
      else {
        for (const document of fileDocuments(show(file), text, { onOther, isFound: !isNamed }))
          yield document.status === 'manifest' &&
          (mayBePatch || (hasDefaults && document.type.group.endsWith('.fluxcd.io')))
            ? Object.assign(document, { lacks: 'rest' })
            : document;
      }
    } catch (error) {
      yield { status: 'unreadable', reason: causeOf(error), place: { file: show(file) } };
    }
  }
}
