import { existsSync } from 'node:fs';
import { join, relative } from 'node:path';
import { arrayAt, stringAt, stringsAt, valueAt, type Json } from '../../manifest/json.js';
import type { Manifest } from '../../manifest/manifest.js';
import { sourceOf, type Deployed } from '../deployed.js';
import { excused } from '../gap.js';
import { edited } from '../kustomize/edits.js';
import type { Kustomization } from '../kustomize/kustomization.js';
import { changesOf } from '../kustomize/post-render.js';
import type { Layout } from '../layout.js';
import { nameOf, type Find } from '../references.js';
import { sourceAt } from '../sources.js';
import { inSource } from './artifacts.js';

export function isFluxKustomization({ type }: Manifest): boolean {
  return type.group === 'kustomize.toolkit.fluxcd.io' && type.kind === 'Kustomization';
}

/** What the target of a patch for Flux's own objects holds. */
export const FLUX_TARGET = /fluxcd|^(Kustomization|HelmRelease|Image(Policy|Repository))$/;

/** Many repositories complete all their Flux objects with a patch. `holder` is what has the `patches`. */
export function patchesFluxObjects(holder: Json | undefined): boolean {
  return arrayAt(holder, 'patches').some(
    (patch) =>
      valueAt(patch, 'target', 'name') === undefined &&
      ['group', 'kind'].some((field) => FLUX_TARGET.test(stringAt(patch, 'target', field) ?? '')),
  );
}

export function isOfFlux({ type }: Manifest): boolean {
  return type.group.endsWith('.fluxcd.io');
}

/** What a Flux Kustomization builds. Throws a GapError. */
export function kustomizationOfFlux(owner: Deployed, find: Find, layout: Layout): Kustomization {
  const spec = sourceAt(sourceOf(owner), 'spec');
  const path = stringAt(spec.value, 'path') ?? '.';
  const folder = inSource(valueAt(spec.value, 'sourceRef'), path, owner, find, layout);
  if (folder === undefined)
    throw excused(
      spec.locate(['path']),
      `Kustomization ${nameOf(owner)}: its path was not found in this repository`,
    );
  const { patches, images } = changesOf(spec.value);
  const edits = {
    namespace: sourceAt(spec, 'targetNamespace'),
    namePrefix: sourceAt(spec, 'namePrefix'),
    nameSuffix: sourceAt(spec, 'nameSuffix'),
    components: {
      ...sourceAt(spec, 'components'),
      value: stringsAt(spec.value, 'components').filter(
        (name) => valueAt(spec.value, 'ignoreMissingComponents') !== true || existsSync(join(folder, name)),
      ),
    },
    patches: { ...sourceAt(spec, 'patches'), value: patches },
    images: { ...sourceAt(spec, 'images'), value: images },
  };
  const own = layout.kustomizations.at(folder);
  if (own !== undefined) return layout.kustomizations.edit(own, edits);
  const resources = layout.resourcesIn(folder).map((resource) => `./${relative(folder, resource)}`);
  const made = { value: { resources }, locate: () => spec.locate(['path']) };
  return layout.kustomizations.of(edited(made, edits), folder);
}
