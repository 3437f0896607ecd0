// Kustomize applies a patch to all that its target matches, and says nothing if that is no object.
import { Budget, NotRunError } from '../../cel/budget.js';
import { matches } from '../../cel/pattern.js';
import { entriesAt, stringAt, valueAt, type Json } from '../../manifest/json.js';
import type { Manifest } from '../../manifest/manifest.js';
import { holdsPlaceholder } from '../../manifest/placeholders.js';
import { nameOf, namespaceOf } from '../references.js';
import type { Deployed } from '../deployed.js';
import { itemsOf, orNone, type Source } from '../sources.js';
import { readResources } from './build.js';
import { withIncluded, type Kustomization } from './kustomization.js';
import { patchesOf } from './places.js';

const MAX_STEPS = 1_000_000;
const GENERATED_SUFFIX = /-[a-z0-9]{10}$/;

export interface TargetedPatch extends Source {
  /** The same wherever it is included, also where a parent hands it to many Flux Kustomizations. */
  key: string;
}

export function targetedPatchesOf(top: Kustomization): TargetedPatch[] {
  return [...withIncluded(top)].flatMap((kustomization) =>
    [...itemsOf(kustomization, 'patches'), ...itemsOf(kustomization, 'patchesJson6902')]
      .filter(({ value }) => valueAt(value, 'target'))
      .map((patch) => {
        const isInline = valueAt(patch.value, 'path') === undefined;
        return { ...patch, key: JSON.stringify([isInline || kustomization.folder, patch.value]) };
      }),
  );
}

/**
 * Tells whether a patch may match an object of a build. Kustomize matches an object as it is when the patch runs,
 * so each field may be as it was written, as it was built, or between the two.
 */
export function patchMatcher(top: Kustomization, built: readonly Deployed[]): (patch: Source) => boolean {
  const included = [...withIncluded(top)];
  const texts = (field: string): string[] => included.flatMap((one) => stringAt(one.value, field) ?? []);
  const isRenamed = texts('namePrefix').length + texts('nameSuffix').length > 0;
  let written: Deployed[] | undefined;

  return ({ value }) => {
    const target = valueAt(value, 'target');
    const isOfKind = ({ type }: Deployed): boolean => fitsField(target, 'kind', [type.kind]);
    const results = built.filter(isOfKind);
    if (results.some((object) => fits(target, [object], []))) return true;

    const originals = (written ??= orNone(() => readResources(top))).filter(isOfKind);
    const all = [...results, ...originals];
    const name = stringAt(target, 'name') ?? '';
    const isMatch = (object: Deployed): boolean => {
      const forms = all.filter((other) =>
        isRenamed ? nameOf(object).includes(nameOf(other)) : nameOf(object) === nameOf(other),
      );
      const isBetween =
        isRenamed &&
        nameOf(object).includes(name) &&
        (forms.length === 1 || forms.some((form) => name.includes(nameOf(form))));
      return fits(target, forms, [...texts('namespace'), 'default'], isBetween);
    };
    return all.some(isMatch) || mayHideObjects(included);
  };
}

// An object that is generated, rendered or fetched, and then deleted or renamed, is neither written nor built.
function mayHideObjects(included: readonly Kustomization[]): boolean {
  const makesObjects = ({ value, references }: Kustomization): boolean =>
    entriesAt(value).some(([field]) => /generator|helmCharts/i.test(field)) ||
    references.some(({ target }) => target.type === 'remote');
  return (
    included.some(makesObjects) &&
    included
      .flatMap(patchesOf)
      .some(
        ({ source }) =>
          valueAt(source.value, '$patch') ?? JSON.stringify(source.value).includes('/metadata/name"'),
      )
  );
}

function fits(
  target: Json | undefined,
  forms: readonly Deployed[],
  namespaces: readonly string[],
  hasName = false,
): boolean {
  const names = forms.flatMap((form) => [nameOf(form), nameOf(form).replace(GENERATED_SUFFIX, '')]);
  return (
    (['kind', 'group', 'version'] as const).every((field) =>
      fitsField(
        target,
        field,
        forms.map(({ type }) => type[field]),
      ),
    ) &&
    (hasName || fitsField(target, 'name', names)) &&
    fitsField(target, 'namespace', [...forms.flatMap((form) => namespaceOf(form) ?? []), ...namespaces]) &&
    fitsSelector(stringAt(target, 'labelSelector'), 'labels', forms) &&
    fitsSelector(stringAt(target, 'annotationSelector'), 'annotations', forms)
  );
}

function fitsField(target: Json | undefined, field: string, texts: readonly string[]): boolean {
  const wanted = stringAt(target, field);
  if (!wanted || texts.includes(wanted) || holdsPlaceholder(wanted)) return true;
  if (/^[\w:.-]+$/.test(wanted)) return false;
  try {
    const [pattern, budget] = [{ source: `^(?:${wanted})$` }, new Budget(MAX_STEPS)];
    return texts.some((text) => matches(pattern, text, budget));
  } catch (error) {
    if (error instanceof NotRunError) return true;
    throw error;
  }
}

// Only `key` and `key=value` are tested. Any other term is taken to hold.
function fitsSelector(selector: string | undefined, field: string, forms: readonly Manifest[]): boolean {
  const terms = selector === undefined || selector.includes('(') ? [] : selector.split(',');
  return terms.every((term) => {
    const [, key, wanted] = /^([\w./-]+)(?: ?==? ?([\w.-]*))?$/.exec(term.trim()) ?? [];
    return (
      key === undefined ||
      forms.some(({ object }) => {
        const found = valueAt(object, 'metadata', field, key);
        return found !== undefined && (wanted === undefined || typeof found !== 'string' || found === wanted);
      })
    );
  });
}
