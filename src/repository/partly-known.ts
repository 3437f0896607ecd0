// How far a problem can be trusted in an object that is known only in part. Only a reader with evidence says that it is.
import { isObject, valueAt, type Json } from '../manifest/json.js';
import type { Manifest } from '../manifest/manifest.js';
import { holdsCiphertext, holdsPlaceholder } from '../manifest/placeholders.js';
import type { Problem } from '../rules/problem.js';

export interface PartlyKnown extends Manifest {
  /**
   * What is not at hand: some of its `values`; the `rest` of an object that is a base or a patch;
   * `maybe-rest`, where only its folder suggests that; a `patch` that is known to apply to it;
   * or what fills the `blanks` of a chart's defaults, which nobody is known to deploy.
   */
  lacks?: 'values' | 'rest' | 'maybe-rest' | 'patch' | 'blanks';
  /**
   * `unresolved`: its deployer fills in variables whose values are not known here. `possible`: its deployer is unknown,
   * and may fill in `${NAME}`. `templated`: also `{{ name }}`. Absent where the text is sent as it is.
   */
  variables?: 'unresolved' | 'possible' | 'templated';
}

type IsUnknown = (value: Json | undefined) => boolean;

export function trustIn(manifest: PartlyKnown, problem: Problem): 'excused' | 'unsure' | undefined {
  const { lacks, variables } = manifest;
  const { fault, fate, path } = problem;
  if (restsOn(variables === 'unresolved' ? holdsPlaceholder : holdsCiphertext, manifest, problem))
    return 'excused';
  if (variables !== undefined && isInVariable(manifest, problem)) return 'excused';
  switch (lacks) {
    case undefined:
      return undefined;
    case 'patch':
      return 'unsure';
    case 'values':
      return fate.startsWith('refused') ? 'unsure' : undefined;
    case 'blanks':
      return fate.startsWith('refused') && hasBlank(valueAt(manifest.object, ...path)) ? 'unsure' : undefined;
    case 'maybe-rest':
      return fault.type === 'missing' || fate === 'refused-unless-merged' ? 'unsure' : undefined;
    case 'rest':
      if (fault.type === 'missing' || String(path.at(-1)).startsWith('$')) return 'excused';
      // A patch with a target may give any apiVersion.
      return fate.startsWith('refused') || path[0] === 'apiVersion' ? 'unsure' : undefined;
  }
}

/** Whether the cluster would get anything other than this text. */
export function isKnownInPart({ object, lacks, variables }: PartlyKnown): boolean {
  return (
    (lacks !== undefined && lacks !== 'blanks') ||
    (variables !== undefined && holdsPlaceholder(object)) ||
    variables === 'templated' ||
    holdsCiphertext(object)
  );
}

// A template that prints an empty value leaves its key with nothing.
function hasBlank(value: Json | undefined): boolean {
  return value === null || value === '' || (isObject(value) && Object.values(value).includes(null));
}

/** Whether the faulty key or value itself holds what may be a variable. */
function isInVariable({ object, variables }: PartlyKnown, { path, fault, fate }: Problem): boolean {
  const isVariable = (text: unknown): boolean =>
    typeof text === 'string' &&
    (holdsPlaceholder(text) || (variables === 'templated' && text.includes('{{')));
  if (path.some(isVariable)) return true;
  return fault.type !== 'undeclared' && fate !== 'dropped' && isVariable(valueAt(object, ...path));
}

/** Whether a value that is certain to be replaced bears on the problem. */
function restsOn(isUnknown: IsUnknown, { object }: Manifest, { path, fault, fate }: Problem): boolean {
  if (fault.type === 'undeclared' || fault.type === 'missing' || fate === 'dropped') return false;
  const value = valueAt(object, ...path);
  if (fault.type === 'mistyped') return typeof value === 'string' && isUnknown(value);
  if (isUnknown(value)) return true;
  // A rule across fields compares a name with names, or a selector with labels.
  const compared = path.some((step) => step === 'labels' || step === 'selector')
    ? ['labels', 'selector']
    : path.slice(-1);
  return fate === 'refused-unless-merged' && isUnknownUnder(isUnknown, object, compared);
}

function isUnknownUnder(isUnknown: IsUnknown, value: Json | undefined, keys: Problem['path']): boolean {
  if (Array.isArray(value)) return value.some((item) => isUnknownUnder(isUnknown, item, keys));
  return (
    isObject(value) &&
    Object.entries(value).some(([key, child]) =>
      keys.includes(key) ? isUnknown(child) : isUnknownUnder(isUnknown, child, keys),
    )
  );
}
