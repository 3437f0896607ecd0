import { join } from 'node:path';
import { readDocuments } from '../../manifest/documents.js';
import { KUSTOMIZATION_FILES } from '../../manifest/files.js';
import { entriesAt } from '../../manifest/json.js';
import type { Installed } from '../charts/install.js';
import { asWritten, isManifest, objectsIn, type Deployed, type Renderers } from '../deployed.js';
import { asGap, GapError, reporter } from '../gap.js';
import { orNone, textOfFile } from '../sources.js';
import { openCopier, type Original } from './copy.js';
import { resourcesOf, withIncluded, type Kustomization } from './kustomization.js';
import { baseAmong, locator } from './places.js';
import { kustomizeProgram, runKustomize } from './run.js';

export interface Built {
  objects: Deployed[];
  /** The charts of `helmCharts`, whose values are still to be checked. */
  installs: Installed[];
  /** It was built, and nothing was left out. */
  isWhole: boolean;
}

/** Gives a function that builds a kustomization, and throws a GapError if it cannot. */
export function openKustomize(renderers: Renderers): (kustomization: Kustomization) => Promise<Built> {
  const { workspace, onGap } = renderers;
  const copier = openCopier(renderers);
  const written = new Map<Original, Deployed[]>();
  const objectsOf = (original: Original): Deployed[] => {
    const objects =
      written.get(original) ??
      ('file' in original
        ? orNone(() => objectsIn(original.file, textOfFile(original.file)))
        : original.installed.read().documents.filter(isManifest));
    written.set(original, objects);
    return objects;
  };
  const fileOf = (original: Original): string =>
    'file' in original ? original.file : original.kustomization.file;

  return async (kustomization) => {
    const place = { file: kustomization.file };
    if (isListOfFiles(kustomization))
      return { objects: readResources(kustomization), installs: [], isWhole: true };
    if (kustomizeProgram(workspace) === undefined) {
      onGap(
        new GapError(
          place,
          'neither kustomize nor kubectl is on PATH, so resources were checked as files, without their patches',
          { isExcused: true, isGeneral: true },
        ),
      );
      const { installs } = await copier.copy(kustomization);
      const objects = [
        ...readResources(kustomization),
        ...installs.flatMap(({ read }) => read().documents.filter(isManifest)),
      ];
      return { objects: objects.map((object) => ({ ...object, lacks: 'rest' })), installs, isWhole: false };
    }

    const { folder, isPartial, installs } = await copier.copy(kustomization);
    const explain = (cause: string, copy: string): GapError => {
      const culprit = copier.originalOf(copy);
      const lacking = isPartial ? ' without what was left out' : '';
      return (
        flawedResource(kustomization) ??
        new GapError(
          { file: culprit ? fileOf(culprit) : place.file },
          `the kustomization does not build${lacking}: ${cause}`,
          { isExcused: isPartial },
        )
      );
    };
    const built = await runKustomize(workspace, folder, place, explain).catch(reporter(onGap));
    if (built === undefined) return { objects: [], installs, isWhole: false };

    const locate = locator(kustomization);
    const objects = built.map(({ manifest: document, origin }): Deployed => {
      const original = copier.originalOf(origin);
      const file = original === undefined ? place.file : fileOf(original);
      // A patch that replaces all annotations takes the origin with them.
      const candidates = (): Deployed[] =>
        original ? objectsOf(original) : orNone(() => readResources(kustomization));
      return {
        ...document,
        place,
        file,
        lacks: isPartial && mayLackPatches(kustomization) ? 'values' : undefined,
        locate: (path, isKey) => {
          const base = baseAmong(candidates(), document, original !== undefined);
          return locate(document, base, original ? file : (base?.file ?? file), path, isKey);
        },
      };
    });
    return { objects, installs, isWhole: !isPartial };
  };
}

/** The objects of a kustomization's resources, as they are written. Throws a GapError. */
export function readResources(kustomization: Kustomization): Deployed[] {
  return resourcesOf(kustomization).flatMap((file) => {
    const documents = [...readDocuments(textOfFile(file), { file })];
    const flawed = documents.find((document) => document.status !== 'manifest');
    if (flawed !== undefined) throw new GapError({ file, line: flawed.place.line }, flawed.reason);
    return documents.filter(isManifest).map((manifest) => asWritten(manifest, file));
  });
}

// Flux makes such a list of a folder that has no kustomization, and its users need not have kustomize.
function isListOfFiles({ value, references, folder, file }: Kustomization): boolean {
  const isMade = !KUSTOMIZATION_FILES.some((name) => file === join(folder, name));
  return (
    isMade &&
    entriesAt(value).length === 1 &&
    references.every(({ role, target }) => role === 'resource' && target.type === 'file')
  );
}

// Kustomize does not say where such a flaw is.
function flawedResource(kustomization: Kustomization): GapError | undefined {
  try {
    for (const { repeatedKeys: [path] = [], locate } of readResources(kustomization)) {
      if (path !== undefined)
        return new GapError(locate(path), 'the kustomization does not build: a key is given twice');
    }
    return undefined;
  } catch (error) {
    return asGap(error);
  }
}

// A resource or generator that is left out changes no other object.
function mayLackPatches(kustomization: Kustomization): boolean {
  return [...withIncluded(kustomization)].some(({ references }) =>
    references.some(
      ({ path, role, target }) =>
        (target.type === 'remote' && role !== 'resource') || path[0] === 'transformers',
    ),
  );
}
