import { join } from 'node:path';
import { readDocuments } from '../../manifest/documents.js';
import { KUSTOMIZATION_FILES } from '../../manifest/files.js';
import { entriesAt, isObject, stringAt, valueAt } from '../../manifest/json.js';
import type { Manifest } from '../../manifest/manifest.js';
import type { Installed } from '../charts/install.js';
import { asWritten, isManifest, objectsIn, type Deployed, type Renderers } from '../deployed.js';
import { asGap, GapError } from '../gap.js';
import { orNone, textOfFile } from '../sources.js';
import { openCopier, type Original } from './copy.js';
import { resourcesOf, withIncluded, type Kustomization } from './kustomization.js';
import { baseAmong, locator } from './places.js';

const ORIGIN = 'config.kubernetes.io/origin';

const CAUSES: readonly [RegExp, string][] = [
  [
    /no matches for Id|no resource matches strategic merge patch|failed to find unique target/,
    'a patch has no target',
  ],
  [/already registered id|ID conflict/, 'an object is given twice'],
  [
    /(add|replace|remove|test|move|copy) operation does not apply|testing value/,
    'a JSON patch does not apply',
  ],
  [/unable to parse SM or JSON patch|must specify a target for JSON patch/, 'a patch is malformed'],
  [/missing metadata\.name|missing kind|missing Resource metadata/, 'an object has no name or kind'],
  [
    /invalid Kustomization|Failed to read kustomization file/,
    'a field of a kustomization is unknown or of the wrong type',
  ],
  [/expected kind (!= )?'Component'/, 'a component is given as a resource, or the other way round'],
  [
    /nothing selected by|unable to find field|fieldPath .* is missing/,
    'a replacement finds no source or target',
  ],
  [/cannot merge or replace|behavior must be merge or replace/, "a generator's behavior does not fit"],
  [/git fetch|dial tcp|status code \d/, 'a remote resource could not be fetched'],
  [/MalformedYAMLError|yaml: /, 'a file is not valid YAML'],
];

export interface Built {
  objects: Deployed[];
  /** The charts of `helmCharts`, whose values are still to be checked. */
  installs: Installed[];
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
    const spot = { file: kustomization.file };
    if (isListOfFiles(kustomization)) return { objects: readResources(kustomization), installs: [] };
    const program = ['kustomize', 'kubectl'].find(workspace.has);
    if (program === undefined) {
      onGap(
        new GapError(
          spot,
          'neither kustomize nor kubectl is on PATH, so resources were checked as files, without their patches',
          { isExcused: true, isGeneral: true },
        ),
      );
      const { installs } = await copier.copy(kustomization);
      const objects = [
        ...readResources(kustomization),
        ...installs.flatMap(({ read }) => read().documents.filter(isManifest)),
      ];
      return { objects: objects.map((object) => ({ ...object, lacks: 'rest' })), installs };
    }

    const { folder, isPartial, installs } = await copier.copy(kustomization);
    // Only copies can be reached, and Flux builds with no restriction too.
    const args = [
      program === 'kubectl' ? 'kustomize' : 'build',
      '--load-restrictor=LoadRestrictionsNone',
      folder,
    ];
    const { succeeded, stdout, stderr } = await workspace.run(program, args, () => spot);
    if (!succeeded) {
      const cause =
        CAUSES.find(([pattern]) => pattern.test(stderr))?.[1] ?? 'run kustomize build for the cause';
      const culprit = copier.originalOf(
        [...stderr.matchAll(/(?:\.\.|fieldgate-\w+)\/(\d+(?:\.yaml)?)/g)].at(-1)?.[1] ?? '',
      );
      const lacking = isPartial ? ' without what was left out' : '';
      onGap(
        flawedResource(kustomization) ??
          new GapError(
            { file: culprit ? fileOf(culprit) : spot.file },
            `the kustomization does not build${lacking}: ${cause}`,
            { isExcused: isPartial },
          ),
      );
      return { objects: [], installs };
    }

    const locate = locator(kustomization);
    const objects = [...readDocuments(stdout, spot)].map((document): Deployed => {
      if (!isManifest(document))
        throw new GapError(spot, `what kustomize built cannot be read: ${document.reason}`);
      const original = copier.originalOf(takeOrigin(document));
      const file = original === undefined ? spot.file : fileOf(original);
      // A patch that replaces all annotations takes the origin with them.
      const candidates = (): Deployed[] =>
        original ? objectsOf(original) : orNone(() => readResources(kustomization));
      return {
        ...document,
        place: spot,
        file,
        lacks: isPartial && mayLackPatches(kustomization) ? 'values' : undefined,
        locate: (path, isKey) => {
          const base = baseAmong(candidates(), document, original !== undefined);
          return locate(document, base, original ? file : (base?.file ?? file), path, isKey);
        },
      };
    });
    return { objects, installs };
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

function takeOrigin({ object }: Manifest): string {
  const { metadata } = object;
  const annotations = valueAt(metadata, 'annotations');
  const origin = stringAt(annotations, ORIGIN);
  if (origin === undefined || !isObject(metadata) || !isObject(annotations)) return '';
  const others = Object.entries(annotations).filter(([key]) => key !== ORIGIN);
  if (others.length === 0) delete metadata.annotations;
  else metadata.annotations = Object.fromEntries(others);
  return /^repo: /m.test(origin) ? '' : (/^(?:path|configuredIn): (.*)/m.exec(origin)?.[1] ?? '');
}
