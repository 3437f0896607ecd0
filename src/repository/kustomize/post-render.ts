// A HelmRelease's post-renderers, which Flux runs as kustomizations over what Helm rendered.
import { entriesAt, stringAt, valueAt, type Json } from '../../manifest/json.js';
import { sourceOf, type Deployed } from '../deployed.js';
import { GapError } from '../gap.js';
import { locateInLayers, type Source } from '../sources.js';
import type { Workspace } from '../workspace.js';
import { layersOf, patchesOf } from './places.js';
import { ORIGIN_OPTION, runKustomize } from './run.js';

/** `renderer` is one `postRenderers[].kustomize`. Throws a GapError. */
export async function postRender(
  objects: readonly Deployed[],
  renderer: Source,
  workspace: Workspace,
): Promise<Deployed[]> {
  const names = objects.map((_, index) => `${index}.json`);
  const kustomization = { ...changesOf(renderer.value), resources: names, ...ORIGIN_OPTION };
  const folder = workspace.writeFolder([
    ['kustomization.yaml', JSON.stringify(kustomization)],
    ...objects.map(({ object }, index) => [`${index}.json`, JSON.stringify(object)] as const),
  ]);
  const place = renderer.locate([]);
  const explain = (cause: string): GapError => new GapError(place, `the post-renderer fails: ${cause}`);
  const built = await runKustomize(workspace, folder, place, explain);
  const nameOf = ({ object }: Pick<Deployed, 'object'>): Json | undefined =>
    valueAt(object, 'metadata', 'name');
  const patches = patchesOf({ ...renderer, references: [] });
  return built
    .flatMap(({ manifest, origin }) => {
      // A patch that replaces all annotations takes the origin with them.
      const index = names.includes(origin)
        ? names.indexOf(origin)
        : objects.findIndex(
            (one) => one.type.kind === manifest.type.kind && nameOf(one) === nameOf(manifest),
          );
      const base = objects[index] ?? objects[0];
      if (base === undefined) return [];
      const { object, apiVersion, type } = manifest;
      const locate: Deployed['locate'] = (path, isKey) =>
        locateInLayers([sourceOf(base), ...layersOf(patches, manifest, base, path)], object, path, isKey) ??
        base.locate(path, isKey);
      return [{ index, deployed: { ...base, object, apiVersion, type, locate } }];
    })
    .sort((a, b) => a.index - b.index)
    .map(({ deployed }) => deployed);
}

/** The patches and images that a Flux object gives, as a kustomization takes them. None can name a file. */
export function changesOf(spec: Json | undefined): Record<'patches' | 'images', Json[]> {
  const items = (field: string): Json[] => [valueAt(spec, field) ?? []].flat();
  const text = (patch: Json | undefined): string => stringAt(patch) ?? JSON.stringify(patch ?? null);
  const only = (value: Json | undefined, keys: string): Json =>
    Object.fromEntries(entriesAt(value).filter(([key]) => keys.split(' ').includes(key)));
  const toPatch = (entry: Json): Json => {
    const target = valueAt(entry, 'target');
    const selector = 'group version kind name namespace labelSelector annotationSelector';
    return { patch: text(valueAt(entry, 'patch')), ...(target ? { target: only(target, selector) } : {}) };
  };
  return {
    // The last two are of Flux's beta APIs.
    patches: [
      ...items('patches').map(toPatch),
      ...items('patchesStrategicMerge').map((patch) => ({ patch: text(patch) })),
      ...items('patchesJson6902').map(toPatch),
    ],
    images: items('images').map((image) => only(image, 'name newName newTag digest')),
  };
}
