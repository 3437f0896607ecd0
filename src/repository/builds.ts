// One run of a kustomization, and how builds depend on each other.
import { arrayAt, stringAt, valueAt } from '../manifest/json.js';
import { holdsPlaceholder } from '../manifest/placeholders.js';
import type { Deployed } from './deployed.js';
import { isHelmRelease } from './flux/helm-release.js';
import { isFluxKustomization } from './flux/kustomization.js';
import { withIncluded, type Kustomization } from './kustomize/kustomization.js';
import type { Unit } from './references.js';
import type { Selection } from './selection.js';

export interface Build extends Unit {
  kustomization: Kustomization;
  /** The Flux Kustomization that asks for it. */
  owner?: Deployed;
  /** No patch that is not at hand can change the owner. */
  isOwnerWhole?: boolean;
  /** False where it is run only for what others need of it. */
  isChecked: boolean;
  /** It was built, and nothing was left out. */
  isWhole: boolean;
  /** Whether an object that started from this file is to be checked. */
  keeps: (file: string) => boolean;
}

export interface Needed {
  kind: string;
  name: string;
  namespace?: string;
}

/** The kustomizations that no other includes. */
export function topsOf(all: readonly Kustomization[]): Kustomization[] {
  const included = new Set(all.flatMap((top) => [...withIncluded(top)].filter((one) => one !== top)));
  return all.filter((one) => !one.isComponent && !included.has(one));
}

/** The sources, values and variables that a unit's Flux objects refer to. */
export function everythingNeededBy({ objects, finish }: Unit): Needed[] {
  return objects
    .filter((object) => isHelmRelease(object) || isFluxKustomization(object))
    .map(finish)
    .flatMap(({ object: { spec } }) => [
      valueAt(spec, 'sourceRef'),
      valueAt(spec, 'chartRef'),
      valueAt(spec, 'chart', 'spec', 'sourceRef'),
      ...arrayAt(spec, 'valuesFrom'),
      ...arrayAt(spec, 'postBuild', 'substituteFrom'),
    ])
    .flatMap((reference) => {
      const [kind, name, namespace] = ['kind', 'name', 'namespace'].map((key) => stringAt(reference, key));
      return kind === undefined || name === undefined ? [] : [{ kind, name, namespace }];
    });
}

/** Tells whether a build that has not run may hold one of these objects. */
export function providesAny(needed: readonly Needed[], { written }: Selection): (build: Build) => boolean {
  const distinct = [...new Map(needed.map((one) => [`${one.kind}/${one.name}`, one])).values()];
  const files = distinct.flatMap(({ kind, name }) => written(kind, name)).map(({ file }) => file);
  const generates = ({ value }: Kustomization): boolean =>
    [...arrayAt(value, 'configMapGenerator'), ...arrayAt(value, 'secretGenerator')].some((generator) =>
      distinct.some(({ name }) => name === stringAt(generator, 'name')),
    );
  return ({ kustomization }) =>
    files.some((file) => kustomization.reads.has(file)) || [...withIncluded(kustomization)].some(generates);
}

/** Tells whether a Flux Kustomization's path has a variable, and could then mean a folder. */
export function variablePathOf({ object }: Deployed): (folder: string) => boolean {
  const path = stringAt(object, 'spec', 'path') ?? '';
  if (!holdsPlaceholder(path)) return () => false;
  const steps = path
    .split('/')
    .filter((step) => step !== '' && step !== '.')
    .reverse();
  return (folder) => {
    const own = folder.split('/').reverse();
    return steps.every((step, index) => holdsPlaceholder(step) || step === own[index]);
  };
}
