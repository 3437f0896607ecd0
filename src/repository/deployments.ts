// Follows a repository from what nothing else includes to all that it deploys.
import { splitDocuments } from '../manifest/documents.js';
import { mayDeploy } from '../manifest/files.js';
import { valueAt } from '../manifest/json.js';
import { filledIn } from '../pipeline/standing.js';
import {
  gapOfApplicationSet,
  installsOfApplication,
  isApplication,
  kustomizationsOfApplication,
} from './argo-cd.js';
import { namespaceOf, openCatalogue, type Find, type Unit } from './catalogue.js';
import { renderChart, type Install, type Installed } from './charts/install.js';
import { isManifest, type Deployed, type Renderers } from './deployed.js';
import {
  installOfHelmRelease,
  isFluxKustomization,
  isHelmRelease,
  kustomizationOfFlux,
  variablesOf,
} from './flux.js';
import { GapError, reporter } from './gap.js';
import { openKustomize } from './kustomize/build.js';
import { withIncluded, type Kustomization } from './kustomize/kustomization.js';
import type { Layout } from './layout.js';
import type { Excludes } from './search.js';
import { concerns, type Selection } from './selection.js';
import { orNone } from './sources.js';

const MAX_RENDERS = 10_000;

export interface Build extends Unit {
  kustomization: Kustomization;
  /** The Flux Kustomization that asks for it. */
  owner?: Deployed;
  /** Whether an object that started from this file is to be checked. */
  keeps: (file: string) => boolean;
}

export interface Deployments {
  builds: Build[];
  installs: Installed[];
  /** Renders what is still to be rendered, and all that it leads to. */
  settle: () => Promise<void>;
  addInstall: (install: Promise<Install>, parent?: Unit) => void;
  /** A build's objects as they will be applied. */
  objectsOf: (build: Build) => Deployed[];
  /** Whether a build has read the file, or set out to. */
  isTaken: (file: string) => boolean;
}

export function openDeployments(
  selection: Selection,
  layout: Layout,
  excludes: Excludes,
  renderers: Renderers,
): Deployments {
  const { onGap, charts } = renderers;
  const catalogue = openCatalogue(selection.written);
  const kustomize = openKustomize(renderers);
  const builds: Build[] = [];
  const installs: Installed[] = [];
  const taken = new Set<string>();
  const seen = new Set<string>();
  const written: Unit = { objects: [] };
  const waiting = {
    builds: [] as Build[],
    releases: [] as [Deployed, Unit | Build][],
    installs: [] as Promise<[Installed, Unit?] | undefined>[],
  };
  const report = reporter(onGap);
  const isExcluded = (path: string): boolean => excludes({ path, isFolder: false });

  const isNew = (file: string, ...key: unknown[]): boolean => {
    const text = JSON.stringify(key);
    if (seen.has(text)) return false;
    if (seen.size < MAX_RENDERS) return Boolean(seen.add(text));
    onGap(
      new GapError({ file }, `the repository has more than the limit of ${MAX_RENDERS} things to render`),
    );
    return false;
  };

  const filler = (unit: Unit | Build): ((object: Deployed) => Deployed) => {
    const owner = 'owner' in unit ? unit.owner : undefined;
    const variables = owner && variablesOf(owner, catalogue.seenFrom(unit.parent ?? written, owner));
    return (object) => filledIn(object, variables);
  };

  const addBuild = (
    kustomization: Kustomization,
    { isWanted, ...from }: { isWanted?: boolean; owner?: Deployed; parent?: Unit },
  ): void => {
    const { file, folder, value, reads } = kustomization;
    if (excludes({ path: folder, isFolder: true }) || isExcluded(file)) return;
    if (!isWanted && ![...reads].some((read) => selection.files.has(read))) return;
    const postBuild = valueAt(from.owner?.object, 'spec', 'postBuild');
    if (!isNew(file, folder, value, postBuild, postBuild && from.owner && namespaceOf(from.owner))) return;
    for (const read of reads) taken.add(read);
    const isConcerned = isWanted ? () => true : concerns(kustomization, selection);
    waiting.builds.push({
      ...from,
      kustomization,
      objects: [],
      keeps: (own) => isConcerned(own) && !isExcluded(own),
    });
  };

  const targetsOf = (object: Deployed, find: Find): Kustomization[] => {
    if (isFluxKustomization(object)) return [kustomizationOfFlux(object, find, layout)];
    return isApplication(object) ? kustomizationsOfApplication(object, layout) : [];
  };

  /** An object that is not wanted is followed only to the files that are. */
  const follow = (given: Deployed, parent: Unit | Build, isWanted: boolean): void => {
    if (isWanted && (isHelmRelease(given) || isApplication(given))) waiting.releases.push([given, parent]);
    const gap = isWanted ? gapOfApplicationSet(given) : undefined;
    if (gap !== undefined) onGap(gap);
    if (!isFluxKustomization(given) && !isApplication(given)) return;
    const object = filler(parent)(given);
    const owner = isFluxKustomization(object) ? object : undefined;
    try {
      for (const target of targetsOf(object, catalogue.seenFrom(parent, object)))
        addBuild(target, { isWanted, owner, parent: parent === written ? undefined : parent });
    } catch (error) {
      if (isWanted) report(error);
    }
  };

  const addInstall = (install: Promise<Install>, parent?: Unit): void => {
    waiting.installs.push(
      install
        .then(async (found): Promise<[Installed, Unit?]> => [await renderChart(found, renderers), parent])
        .catch(report),
    );
  };

  const runBuilds = async (): Promise<void> => {
    const wave = waiting.builds.splice(0);
    const outcomes = await Promise.all(
      wave.map(({ kustomization }) => kustomize(kustomization).catch(report)),
    );
    for (const [index, build] of wave.entries()) {
      build.objects = outcomes[index]?.objects ?? [];
      builds.push(build);
      catalogue.add(build);
      for (const installed of outcomes[index]?.installs ?? []) {
        if (!installs.includes(installed) && build.keeps(installed.install.spot().file))
          installs.push(installed);
      }
    }
    for (const build of wave)
      for (const object of build.objects) follow(object, build, build.keeps(object.file));
  };

  // Only now are all sources, values and variables known.
  const runInstalls = async (): Promise<void> => {
    for (const [given, unit] of waiting.releases.splice(0)) {
      const object = filler(unit)(given);
      const find = catalogue.seenFrom(unit, object);
      if (
        !isNew(object.file, object.file, object.object, 'kustomization' in unit && unit.kustomization.folder)
      )
        continue;
      const found = isApplication(object)
        ? installsOfApplication(object, layout, charts)
        : [installOfHelmRelease(object, find, layout, charts)];
      for (const install of found) addInstall(install, unit);
    }
    for (const outcome of await Promise.all(waiting.installs.splice(0))) {
      if (outcome === undefined) continue;
      const [installed, parent] = outcome;
      installs.push(installed);
      // A chart may make Applications or HelmReleases in its turn.
      if (![...splitDocuments(installed.output)].some(({ text }) => mayDeploy(text))) continue;
      const unit = { objects: installed.read().documents.filter(isManifest), parent };
      catalogue.add(unit);
      for (const object of unit.objects) follow(object, unit, true);
    }
  };

  const claims = selection.deployers.map((object) => ({
    object,
    targets: orNone(() => targetsOf(filledIn(object), catalogue.seenFrom(written, object))),
  }));
  const claimed = claims.flatMap(({ targets }) => targets);
  const isClaimed = new Set(claimed.flatMap(({ reads }) => [...reads]));
  const included = new Set(
    selection.kustomizations.flatMap((top) => [...withIncluded(top)].filter((one) => one !== top)),
  );
  const tops = selection.kustomizations.filter((one) => !one.isComponent && !included.has(one));

  // Each step starts what the steps before it have not reached.
  const steps = [
    (): void => {
      for (const top of tops) if (!isClaimed.has(top.file)) addBuild(top, {});
      for (const { object, targets } of claims) {
        const { file } = object;
        // The first Kustomization of a cluster deploys itself.
        const isFirst = targets.some(({ reads }) => reads.has(file));
        if (isFirst || !(selection.isRead(file) || isClaimed.has(file)))
          follow(object, written, !isFirst && selection.files.has(file));
      }
    },
    (): void => {
      const reached = new Set([...builds.flatMap(({ objects }) => objects.map(({ file }) => file))]);
      for (const { object } of claims) if (!reached.has(object.file)) follow(object, written, false);
    },
    (): void => {
      for (const top of tops) if (!taken.has(top.file)) addBuild(top, {});
    },
  ];

  return {
    builds,
    installs,
    addInstall,
    isTaken: (file) => taken.has(file),
    objectsOf: (build) => build.objects.filter(({ file }) => build.keeps(file)).map(filler(build)),
    settle: async () => {
      for (;;) {
        if (waiting.builds.length > 0) await runBuilds();
        else if (steps.length > 0) steps.shift()?.();
        else if (waiting.releases.length + waiting.installs.length > 0) await runInstalls();
        else return;
      }
    },
  };
}
