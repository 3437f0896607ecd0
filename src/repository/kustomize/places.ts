// Which file wrote a field of what kustomize built.
import { stringAt, valueAt, type Json } from '../../manifest/json.js';
import type { FilePlace, Manifest } from '../../manifest/manifest.js';
import { memoise } from '../../manifest/memoise.js';
import type { Path } from '../../manifest/path.js';
import { sourceOf, type Deployed } from '../deployed.js';
import {
  embeddedIn,
  itemsOf,
  locateInLayers,
  orNone,
  readSources,
  sourceAt,
  type Layer,
  type Source,
} from '../sources.js';
import { withIncluded, type Kustomization, type Part } from './kustomization.js';

interface Patch {
  source: Source;
  target: Json | undefined;
}

const nameOf = (value: Json | undefined): string => stringAt(value, 'metadata', 'name') ?? '';

/** The written object that a built one came from. Its name may have gained a prefix or suffix. */
export function baseAmong(
  written: readonly Deployed[],
  { type, object }: Manifest,
  isAmongThem: boolean,
): Deployed | undefined {
  const name = nameOf(object);
  const namespace = stringAt(object, 'metadata', 'namespace');
  const ofKind = written.filter((candidate) => candidate.type.kind === type.kind);
  const likeness = ({ object: own }: Deployed): number =>
    nameOf(own).length * 2 + Number(stringAt(own, 'metadata', 'namespace') === namespace);
  const named = ofKind
    .filter((candidate) => name.includes(nameOf(candidate.object)))
    .sort((a, b) => likeness(b) - likeness(a));
  return named[0] ?? (isAmongThem && ofKind.length === 1 ? ofKind[0] : undefined);
}

/** `origin` is the file that the object started from: a resource, or the kustomization that generated it. */
export function locator(
  top: Kustomization,
): (built: Manifest, base: Deployed | undefined, origin: string, path: Path, isKey?: boolean) => FilePlace {
  const patchesIn = memoise(patchesOf);
  return (built, base, origin, path, isKey) => {
    const applied = [...withIncluded(top)].filter(
      (one) => one === top || one.isComponent || one.reads.has(origin),
    );
    const layers: Layer[] = base === undefined ? [] : [sourceOf(base)];
    for (const kustomization of applied) {
      layers.push(
        ...generatedLayers(kustomization, built),
        ...metadataLayers(kustomization),
        ...layersOf(patchesIn(kustomization), built, base, path),
      );
    }
    return locateInLayers(layers, built.object, path, isKey) ?? { file: origin };
  };
}

export function layersOf(
  patches: readonly Patch[],
  built: Manifest,
  base: Deployed | undefined,
  path: Path,
): Layer[] {
  return patches
    .filter((patch) => appliesTo(patch, built, base))
    .flatMap(({ source }) => patchLayers(source, path));
}

export function patchesOf(part: Part): Patch[] {
  const targetBeside = (path: Path): Json | undefined => valueAt(part.value, ...path.slice(0, -1), 'target');
  const referred = part.references.flatMap(({ path, role, target }): Patch[] => {
    if (target.type === 'plugins') return target.plugins.flatMap(patchesOf);
    if (role !== 'patch') return [];
    const sources = orNone(() =>
      target.type === 'file'
        ? readSources(target.file)
        : target.type === 'inline'
          ? embeddedIn(sourceAt(part, ...path))
          : [],
    );
    return sources.map((source) => ({ source, target: targetBeside(path) }));
  });
  const inline = [part, ...itemsOf(part, 'patches'), ...itemsOf(part, 'patchesJson6902')].flatMap((entry) =>
    orNone(() => embeddedIn(sourceAt(entry, 'patch'))).map((source) => ({
      source,
      target: valueAt(entry.value, 'target'),
    })),
  );
  return [...referred, ...inline];
}

// A target that is a pattern or a selector is taken to match: the patch must hold the field too.
function appliesTo({ source, target }: Patch, built: Manifest, base: Deployed | undefined): boolean {
  const isPlain = (text: string | undefined): text is string => text !== undefined && /^[\w:-]+$/.test(text);
  const kind = stringAt(target ?? source.value, 'kind');
  const name = target ? stringAt(target, 'name') : nameOf(source.value);
  if (isPlain(kind) && kind !== built.type.kind) return false;
  const first = nameOf(base?.object);
  return !isPlain(name) || name === first || (nameOf(built.object).includes(name) && name.includes(first));
}

function patchLayers(patch: Source, path: Path): Layer[] {
  if (!Array.isArray(patch.value)) {
    // These say what the patch is for, and change nothing.
    const isIdentity =
      path.length === 0 ||
      path[0] === 'apiVersion' ||
      path[0] === 'kind' ||
      path.join('.') === 'metadata.name';
    return isIdentity ? [] : [patch];
  }
  return itemsOf(patch).flatMap((operation) => {
    const pointer = stringAt(operation.value, 'path');
    if (pointer === undefined || ['remove', 'test'].includes(stringAt(operation.value, 'op') ?? ''))
      return [];
    const at = pointer
      .split('/')
      .slice(1)
      .map((step, index) => {
        const wanted = path[index];
        if (typeof wanted === 'number') return step === '-' ? wanted : Number(step);
        return step.replaceAll('~1', '/').replaceAll('~0', '~');
      });
    const locate = (rest: Path): FilePlace =>
      operation.locate(rest.length === 0 ? ['path'] : ['value', ...rest]);
    return [{ at, value: valueAt(operation.value, 'value'), locate }];
  });
}

function metadataLayers(kustomization: Kustomization): Layer[] {
  const labels = [
    sourceAt(kustomization, 'commonLabels'),
    ...itemsOf(kustomization, 'labels').map((entry) => sourceAt(entry, 'pairs')),
  ];
  return [
    ...labels.map((source) => ({ ...source, at: ['metadata', 'labels'] })),
    { ...sourceAt(kustomization, 'commonAnnotations'), at: ['metadata', 'annotations'] },
    { ...sourceAt(kustomization, 'namespace'), at: ['metadata', 'namespace'] },
  ].filter(({ value }) => value !== undefined);
}

function generatedLayers(kustomization: Kustomization, { type, object }: Manifest): Layer[] {
  const field = { ConfigMap: 'configMapGenerator', Secret: 'secretGenerator' }[type.kind];
  if (field === undefined) return [];
  return itemsOf(kustomization, field).flatMap((entry, index) => {
    const name = stringAt(entry.value, 'name') ?? '';
    if (
      !nameOf(object)
        .replace(/-[a-z0-9]{10}$/, '')
        .endsWith(name) &&
      nameOf(object) !== name
    )
      return [];
    const files = kustomization.references.flatMap(({ path, role, target }) =>
      role === 'generated' && path[0] === field && path[1] === index && target.type === 'file'
        ? [
            {
              at: ['data', target.key],
              value: valueAt(object, 'data', target.key),
              locate: () => ({ file: target.file }),
            },
          ]
        : [],
    );
    return [{ value: {}, locate: () => entry.locate([]) }, ...files];
  });
}
