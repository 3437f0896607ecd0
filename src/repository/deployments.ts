// Follows a repository from what nothing else includes to all that it deploys.
import { splitDocuments } from '../manifest/documents.js';
import { mayDeploy } from '../manifest/files.js';
import { valueAt } from '../manifest/json.js';
import { memoise } from '../manifest/memoise.js';
import {
  gapOfApplicationSet,
  chartsOfApplication,
  isApplication,
  kustomizationsOfApplication,
} from './argo-cd/application.js';
import { directoriesOf, type Takes } from './argo-cd/directories.js';
import { everythingNeededBy, providesAny, topsOf, variablePathOf, type Build } from './builds.js';
import { renderChart, type Install, type Installed } from './charts/install.js';
import { isManifest, withUnknownDeployer, type Deployed, type Finish, type Renderers } from './deployed.js';
import { installOfHelmRelease, isHelmRelease } from './flux/helm-release.js';
import {
  isFluxKustomization,
  isOfFlux,
  kustomizationOfFlux,
  patchesFluxObjects,
} from './flux/kustomization.js';
import { postBuildOf, variablesOf } from './flux/post-build.js';
import { postRendered } from './flux/post-renderers.js';
import { asGap, excused, GapError, reporter } from './gap.js';
import { openKustomize, type Built } from './kustomize/build.js';
import type { Kustomization } from './kustomize/kustomization.js';
import type { Layout } from './layout.js';
import { openReferences, type Find, type Unit } from './references.js';
import type { Excludes } from './search.js';
import { concerns, type Selection } from './selection.js';
import { orNone } from './sources.js';

const MAX_RENDERS = 10_000;

export interface Deployments {
  builds: Build[];
  installs: Installed[];
  /** What Argo CD takes of the plain files in the folders of its Applications. */
  directories: Takes[];
  /** Renders what is still to be rendered, and all that it leads to. */
  settle: () => Promise<void>;
  addInstall: (install: Promise<Install>, parent?: Unit) => void;
  /** Has the next `settle` run some of the builds that hold nothing selected. Their objects are not checked. */
  wake: (isNeeded: (build: Build) => boolean) => void;
  /** Whether a Flux Kustomization completes the Flux objects that it deploys. */
  hasDefaults: () => boolean;
  /** Whether a build has read the file, or set out to. */
  isTaken: (file: string) => boolean;
  /** Finds what an object refers to that no build has shown. */
  findFor: (object: Deployed) => Find;
}

export function openDeployments(
  selection: Selection,
  layout: Layout,
  excludes: Excludes,
  renderers: Renderers,
): Deployments {
  const { onGap } = renderers;
  const references = openReferences(selection.written);
  const builds: Build[] = [];
  const installs: Installed[] = [];
  const directories: Takes[] = [];
  const taken = new Set<string>();
  const seen = new Set<string>();
  const written: Unit = { objects: [], finish: withUnknownDeployer };
  const waiting = {
    builds: [] as Build[],
    built: [] as Build[],
    releases: [] as [Deployed, Unit | Build][],
    installs: [] as Promise<[Installed, Unit?] | undefined>[],
  };
  let dormant: Build[] = [];
  /** The folders that a path with an unknown variable may mean. */
  const unfollowed: ((folder: string) => boolean)[] = [];
  /** Emptied whenever more objects are known. */
  const finishes = new Map<Build, Finish>();

  const report = reporter(onGap);
  const isExcluded = (path: string): boolean => excludes({ path, isFolder: false });
  let hasDefaults = selection.deployers.some(({ object }) => patchesFluxObjects(object.spec));
  const leadingOn = new Set(selection.deployers.filter(leadsOn).map(({ file }) => file));
  const readsAny = ({ reads }: Kustomization, files: ReadonlySet<string>): boolean =>
    [...reads].some((read) => files.has(read));

  // Clusters that differ only in their variables share one run of kustomize.
  const kustomizer = (
    tell: (gap: GapError) => void,
  ): ((one: Kustomization) => Promise<Built | undefined>) => {
    const kustomize = openKustomize({ ...renderers, onGap: tell });
    return memoise(
      (one: Kustomization) => kustomize(one).catch(reporter(tell)),
      ({ folder, value }) => JSON.stringify([folder, value]),
    );
  };
  const [kustomize, kustomizeQuietly] = [kustomizer(onGap), kustomizer(() => undefined)];

  const isNew = (file: string, ...key: unknown[]): boolean => {
    const text = JSON.stringify(key);
    if (seen.has(text)) return false;
    if (seen.size < MAX_RENDERS) return Boolean(seen.add(text));
    onGap(
      new GapError({ file }, `the repository has more than the limit of ${MAX_RENDERS} things to render`),
    );
    return false;
  };

  const finishOf = (build: Build): Finish => {
    const { owner, parent = written } = build;
    if (owner === undefined) return withUnknownDeployer;
    if (!finishes.has(build)) {
      // The variables may come from the build itself, which counts as unfilled while they are looked up.
      finishes.set(build, withUnknownDeployer);
      finishes.set(
        build,
        postBuildOf(owner, references.seenFrom(parent, owner), build.isOwnerWhole === true),
      );
    }
    return finishes.get(build) ?? withUnknownDeployer;
  };

  /** False if the same is built already. */
  const addBuild = (
    kustomization: Kustomization,
    { isWanted = false, ...from }: { isWanted?: boolean } & Pick<Build, 'owner' | 'isOwnerWhole' | 'parent'>,
  ): boolean => {
    const { file, folder, value, reads } = kustomization;
    if (excludes({ path: folder, isFolder: true }) || isExcluded(file)) return false;
    const { owner, parent = written } = from;
    const afterwards = owner && [
      ['postBuild', 'commonMetadata'].map((field) => valueAt(owner.object, 'spec', field)),
      [...variablesOf(owner, references.seenFrom(parent, owner)).values],
    ];
    if (!isNew(file, folder, value, afterwards, isWanted && !selection.isWhole)) return false;
    for (const read of reads) taken.add(read);
    const isChecked = isWanted || readsAny(kustomization, selection.files);
    const isConcerned = isWanted || !isChecked ? () => isChecked : concerns(kustomization, selection);
    const lacksPatches = owner === undefined && unfollowed.some((mayMean) => mayMean(folder));
    const isOutOfUse =
      from.parent === undefined && owner === undefined && !readsAny(kustomization, leadingOn);
    const lacksOf = (object: Deployed): Deployed['lacks'] =>
      lacksPatches ? 'values' : isOutOfUse && hasDefaults && isOfFlux(object) ? 'rest' : undefined;
    const build: Build = {
      ...from,
      kustomization,
      objects: [],
      isChecked,
      isWhole: false,
      keeps: (own) => isConcerned(own) && !isExcluded(own),
      finish: (object) => finishOf(build)({ ...object, lacks: object.lacks ?? lacksOf(object) }),
    };
    // What it deploys may lead to a selected file, and give that its patches and variables.
    (isChecked || readsAny(kustomization, leadingOn) ? waiting.builds : dormant).push(build);
    return true;
  };

  const wake: Deployments['wake'] = (isNeeded) => {
    const woken = new Set(dormant.filter(isNeeded));
    dormant = dormant.filter((build) => !woken.has(build));
    waiting.builds.push(...woken);
  };

  const targetsOf = (object: Deployed, unit: Unit): Kustomization[] => {
    if (isFluxKustomization(object))
      return [kustomizationOfFlux(object, references.seenFrom(unit, object), layout)];
    return isApplication(object) ? kustomizationsOfApplication(object, layout) : [];
  };

  /** An object that is not wanted is followed only to the files that are. */
  const follow = (given: Deployed, parent: Unit | Build, isWanted: boolean): void => {
    if (isWanted && (isHelmRelease(given) || isApplication(given))) waiting.releases.push([given, parent]);
    const gap = isWanted ? gapOfApplicationSet(given) : undefined;
    if (gap !== undefined) onGap(gap);
    if (!leadsOn(given)) return;
    const object = parent.finish(given);
    hasDefaults ||= patchesFluxObjects(object.object.spec);
    const from = {
      isWanted,
      owner: isFluxKustomization(object) ? object : undefined,
      isOwnerWhole:
        object.lacks === undefined &&
        (('owner' in parent && parent.owner !== undefined) ||
          (!hasDefaults && (parent !== written || !selection.isRead(object.file)))),
      parent: parent === written ? undefined : parent,
    };
    try {
      if (isApplication(object)) directories.push(...directoriesOf(object, layout));
      for (const target of targetsOf(object, parent)) addBuild(target, from);
    } catch (error) {
      unfollowed.push(variablePathOf(object));
      if (isWanted) onGap(gapOfDeployer(object, error));
    }
  };

  /** The first Kustomization of a cluster deploys itself. If that changes it, the build is made anew by its new form. */
  const isRebuilt = (build: Build): boolean =>
    build.parent === undefined &&
    build.objects.filter(isFluxKustomization).some((given) => {
      const owner = postBuildOf(given, references.seenFrom(build, given), false)(given);
      const [target] = orNone(() => targetsOf(owner, build));
      if (target?.folder !== build.kustomization.folder) return false;
      build.isOwnerWhole = true;
      return addBuild(target, { owner, isOwnerWhole: true, parent: build });
    });

  const addInstall = (install: Promise<Install>, parent?: Unit): void => {
    const render = async (found: Install): Promise<[Installed, Unit?]> => [
      await postRendered(await renderChart(found, renderers), renderers),
      parent,
    ];
    waiting.installs.push(install.then(render).catch(report));
  };

  const runBuilds = async (): Promise<void> => {
    const wave = waiting.builds.splice(0);
    const outcomes = await Promise.all(
      wave.map(({ kustomization, isChecked }) => (isChecked ? kustomize : kustomizeQuietly)(kustomization)),
    );
    for (const [index, build] of wave.entries()) {
      build.objects = outcomes[index]?.objects ?? [];
      build.isWhole = outcomes[index]?.isWhole ?? false;
      references.add(build);
      waiting.built.push(build);
      for (const installed of outcomes[index]?.installs ?? []) {
        if (!installs.includes(installed) && build.keeps(installed.install.place().file))
          installs.push(installed);
      }
    }
    finishes.clear();
    if (dormant.length > 0) wake(providesAny(wave.flatMap(everythingNeededBy), selection));
  };

  const followBuilt = (): void => {
    for (const build of waiting.built.splice(0)) {
      if (isRebuilt(build)) continue;
      builds.push(build);
      for (const object of build.objects) follow(object, build, build.keeps(object.file));
    }
  };

  // Only now are all sources, values and variables known.
  const runInstalls = async (): Promise<void> => {
    const needed = waiting.releases.flatMap(([object, unit]) =>
      everythingNeededBy({ ...unit, objects: [object] }),
    );
    if (dormant.length > 0) wake(providesAny(needed, selection));
    if (waiting.builds.length > 0) return;
    for (const [given, unit] of waiting.releases.splice(0)) {
      const object = unit.finish(given);
      const folder = 'kustomization' in unit && unit.kustomization.folder;
      const find = references.seenFrom(unit, object);
      const referred = everythingNeededBy({ ...unit, objects: [given] }).map(
        ({ kind, name, namespace }) => find(kind, name, namespace)?.object,
      );
      if (!isNew(object.file, object.file, object.object, folder, referred)) continue;
      const found = isApplication(object)
        ? orNone(() => chartsOfApplication(object, layout, renderers)).map(({ install }) => install())
        : [installOfHelmRelease(object, find, layout, renderers)];
      const fail = (error: unknown): Promise<never> => Promise.reject(gapOfDeployer(object, error));
      for (const install of found) addInstall(install.catch(fail), unit);
    }
    for (const outcome of await Promise.all(waiting.installs.splice(0))) {
      if (outcome === undefined) continue;
      const [installed, parent] = outcome;
      installs.push(installed);
      // A chart may make Applications or HelmReleases in its turn.
      if (![...splitDocuments(installed.output)].some(({ text }) => mayDeploy(text))) continue;
      const objects = installed.read().documents.filter(isManifest);
      const unit: Unit = { objects, parent, finish: (object) => object };
      references.add(unit);
      finishes.clear();
      for (const object of unit.objects) follow(object, unit, true);
    }
  };

  const claims = selection.deployers.map((object) => ({
    object,
    targets: orNone(() => targetsOf(object, written)),
    mayMean: variablePathOf(object),
  }));
  const isClaimed = new Set(claims.flatMap(({ targets }) => targets).flatMap(({ reads }) => [...reads]));
  const tops = topsOf(selection.kustomizations);
  const addTops = (isDue: (top: Kustomization) => boolean): void => {
    for (const top of tops) if (!taken.has(top.file) && isDue(top)) addBuild(top, {});
  };
  const isRoot = (top: Kustomization): boolean => !isClaimed.has(top.file) && readsAny(top, leadingOn);

  // Each step starts what the steps before it have not reached, so that nothing is built without what deploys it.
  const steps = [
    (): void => {
      for (const { object, targets } of claims) {
        const { file } = object;
        const isFirst = targets.some(({ reads }) => reads.has(file));
        if (isFirst || !(selection.isRead(file) || isClaimed.has(file)))
          follow(object, written, !isFirst && selection.files.has(file));
      }
    },
    (): void =>
      addTops(
        (top) =>
          isRoot(top) &&
          !claims.some(({ object, mayMean }) => mayMean(top.folder) && !top.reads.has(object.file)),
      ),
    (): void => addTops(isRoot),
    (): void => {
      const reached = new Set(builds.flatMap(({ objects }) => objects.map(({ file }) => file)));
      for (const { object } of claims) if (!reached.has(object.file)) follow(object, written, false);
    },
    (): void => addTops(() => true),
  ];

  return {
    builds,
    installs,
    directories,
    addInstall,
    wake,
    hasDefaults: () => hasDefaults,
    isTaken: (file) => taken.has(file),
    findFor: (object) => references.seenFrom(written, object),
    settle: async () => {
      for (;;) {
        if (waiting.builds.length > 0) await runBuilds();
        else if (waiting.built.length > 0) followBuilt();
        else if (steps.length > 0) steps.shift()?.();
        else if (waiting.releases.length + waiting.installs.length > 0) await runInstalls();
        else return;
      }
    },
  };
}

/** A deployer that was made without all of its values may name a path, such as `values-.yaml`, that nobody means. */
function gapOfDeployer({ lacks, type }: Deployed, error: unknown): GapError {
  const gap = asGap(error);
  return gap.isExcused || (lacks !== 'blanks' && lacks !== 'values')
    ? gap
    : excused(gap.place, `${gap.message}; its ${type.kind} may get values that are not at hand`);
}

/** Whether an object may deploy a kustomization. */
function leadsOn(object: Deployed): boolean {
  return isFluxKustomization(object) || isApplication(object);
}
