// The read stage for a repository: all that it deploys, as sets of manifests. Paths are absolute, with links resolved.
import type { Document } from '../manifest/manifest.js';
import { readFiles } from '../pipeline/read.js';
import { trustIn } from './partly-known.js';
import { firstOf, type FindCrd } from '../schema/crd-index.js';
import { UnavailableError, type SchemaSource } from '../schema/kind.js';
import type { Build } from './builds.js';
import type { LoadedChart } from './charts/chart.js';
import { openHelm } from './charts/helm.js';
import type { Installed } from './charts/install.js';
import { addOwnCharts, missingOf, type ChartOptions } from './charts/own-charts.js';
import { openChartStore } from './charts/store.js';
import { crdsInFiles, type CrdHolders } from './crds.js';
import { openDeployments, type Deployments } from './deployments.js';
import type { GapError } from './gap.js';
import { undefinedVariablesIn } from './flux/post-build.js';
import { patchMatcher, targetedPatchesOf, type TargetedPatch } from './kustomize/unused-patches.js';
import { openLayout, type Layout } from './layout.js';
import { plainDocuments } from './plain-files.js';
import type { Excludes } from './search.js';
import { narrowed, select, type Selection } from './selection.js';
import { reachesAll, unreachedCrds } from './since/crd-charts.js';
import { changesSince } from './since/git.js';
import { reachOf } from './since/reach.js';
import type { RenderedSet, Show } from './shown.js';
import type { Workspace } from './workspace.js';

export interface RepositoryOptions extends ChartOptions {
  excludes: Excludes;
  /** The folders of `--charts`. */
  chartFolders: readonly string[];
  workspace: Workspace;
  schemas: SchemaSource;
  givenCrds: readonly FindCrd[];
  /** Only what has changed since this git revision, or can be reached from there, is checked. */
  since?: string;
  /** The files and folders of the configuration, the schemas and the like. */
  settings: readonly string[];
  /** Takes each document that is plainly not a manifest. */
  onOther: () => void;
}

/** A set that was built or rendered. Each is parsed when its turn comes. */
export type Rendered = () => { set: RenderedSet; chart?: LoadedChart };

export interface Repository {
  /** Those of the files that are deployed as they are written. */
  documents: (show: Show, onPatch: (file: string) => void) => Iterable<Document>;
  rendered: Rendered[];
  crds: CrdHolders;
  gaps: () => GapError[];
}

export async function readRepository(
  root: string,
  paths: readonly string[],
  options: RepositoryOptions,
): Promise<Repository> {
  const { excludes, since } = options;
  const changes = since === undefined ? undefined : changesSince(root, since);
  const layout = openLayout(root, excludes);
  const whole = select(paths, layout, excludes, changes !== undefined);
  const reached = changes && reachOf(changes, whole, layout, options.settings);
  const part = reached && (await readSelection(paths, narrowed(whole, reached), whole, layout, options));
  return part && !part.reachesAll ? part : readSelection(paths, whole, whole, layout, options);
}

async function readSelection(
  paths: readonly string[],
  selection: Selection,
  whole: Selection,
  layout: Layout,
  options: RepositoryOptions,
): Promise<Repository & { reachesAll: boolean }> {
  const { workspace, excludes } = options;
  const { root } = layout;
  const outsideCharts = (): string[] => [...whole.files].filter((file) => layout.chartOf(file) === undefined);
  const inFiles = crdsInFiles(outsideCharts);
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

  const isPart = selection !== whole;
  const isWide = isPart && reachesAll(deployments, selection);
  const unreached = isPart && !isWide ? await unreachedCrds(selection, layout, deployments, renderers) : [];
  const noted = (await unusedPatchesOf(deployments)).map(({ locate }) => ({
    rule: 'unused-patch' as const,
    path: [],
    fault: { type: 'unused-patch' as const },
    fate: 'dropped' as const,
    place: locate(['target']),
  }));

  const { builds, installs } = deployments;
  return {
    reachesAll: isWide,
    documents: (show, onPatch) =>
      plainDocuments(selection, layout, deployments, { ...options, ...renderers, onPatch }, show),
    rendered: [
      ...builds.map(({ objects, keeps, finish }): Rendered => () => {
        const documents = objects.filter(({ file }) => keeps(file)).map(finish);
        return {
          set: { ...readFiles(documents, options), documents, trustIn, notedIn: undefinedVariablesIn },
        };
      }),
      () => ({ set: { ...readFiles([]), documents: [], noted } }),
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
      installed: [...installs.map(({ install, output }) => ({ chart: install.chart, output })), ...unreached],
      inFiles,
      inOtherFiles: crdsInFiles(() =>
        outsideCharts().filter(
          (file) => !selection.files.has(file) || selection.isRead(file) || deployments.isTaken(file),
        ),
      ),
    },
    // Renders end in any order.
    gaps: () => [...selection.gaps, ...gaps.sort(byPlace), ...gapsOf(installs)],
  };
}

function byPlace({ place: a }: GapError, { place: b }: GapError): number {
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

/** The patches of the checked builds that match nothing in any build that includes them. */
async function unusedPatchesOf({ builds, wake, settle }: Deployments): Promise<TargetedPatch[]> {
  const unused = new Map<string, TargetedPatch>();
  for (const { kustomization, isChecked } of builds)
    for (const patch of isChecked ? targetedPatchesOf(kustomization) : [])
      unused.getOrInsert(patch.key, patch);
  const dropUsed = (some: readonly Build[]): void => {
    for (const { kustomization, objects, isWhole } of some) {
      const mayMatch = patchMatcher(kustomization, objects);
      for (const patch of targetedPatchesOf(kustomization))
        if (unused.has(patch.key) && (!isWhole || mayMatch(patch))) unused.delete(patch.key);
    }
  };
  const { length } = builds;
  dropUsed(builds);
  wake(
    ({ kustomization }) =>
      unused.size > 0 && targetedPatchesOf(kustomization).some(({ key }) => unused.has(key)),
  );
  await settle();
  dropUsed(builds.slice(length));
  return [...unused.values()];
}
