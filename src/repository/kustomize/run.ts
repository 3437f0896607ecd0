import { readDocuments } from '../../manifest/documents.js';
import { isObject, stringAt, valueAt } from '../../manifest/json.js';
import type { FilePlace, Manifest } from '../../manifest/manifest.js';
import { GapError } from '../gap.js';
import type { Workspace } from '../workspace.js';

/** Makes kustomize say which file each object started from. */
export const ORIGIN_OPTION = { buildMetadata: ['originAnnotations'] };

const ORIGIN = 'config.kubernetes.io/origin';

const CAUSES: readonly [RegExp, string][] = [
  [
    /no matches for Id|no resource matches strategic merge patch|failed to find unique target/,
    'a patch has no target',
  ],
  [/already registered id|ID conflict/, 'an object is given twice'],
  [
    /(add|replace|remove|test|move|copy) (operation does not apply|for path)|testing value/,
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

export function kustomizeProgram(workspace: Workspace): string | undefined {
  return ['kustomize', 'kubectl'].find(workspace.has);
}

/** Builds a folder of the workspace. `explain` gets the cause of a failure and the last copy that kustomize named. Throws a GapError. */
export async function runKustomize(
  workspace: Workspace,
  folder: string,
  place: FilePlace,
  explain: (cause: string, copy: string) => GapError,
): Promise<{ manifest: Manifest; origin: string }[]> {
  const program = kustomizeProgram(workspace);
  if (program === undefined)
    throw new GapError(place, 'neither kustomize nor kubectl is on PATH, so its patches were not applied', {
      isExcused: true,
      isGeneral: true,
    });
  // Only copies can be reached, and Flux builds with no restriction too.
  const args = [
    program === 'kubectl' ? 'kustomize' : 'build',
    '--load-restrictor=LoadRestrictionsNone',
    folder,
  ];
  const { succeeded, stdout, stderr } = await workspace.run(program, args, () => place);
  if (!succeeded)
    throw explain(
      CAUSES.find(([pattern]) => pattern.test(stderr))?.[1] ?? 'run kustomize build for the cause',
      [...stderr.matchAll(/(?:\.\.|fieldgate-\w+)\/(\d+(?:\.yaml)?)/g)].at(-1)?.[1] ?? '',
    );
  return [...readDocuments(stdout, place)].map((manifest) => {
    if (manifest.status !== 'manifest')
      throw new GapError(place, `what kustomize built cannot be read: ${manifest.reason}`);
    return { manifest, origin: takeOrigin(manifest) };
  });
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
