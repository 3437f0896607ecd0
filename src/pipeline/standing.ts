// How far a problem can be trusted in an object that is known only in part.
import { isObject, valueAt, type Json, type JsonObject } from '../manifest/json.js';
import { toManifest, type Manifest } from '../manifest/manifest.js';
import { holdsPlaceholder, substitute, withoutSops, type Variables } from '../manifest/placeholders.js';
import type { Problem } from '../rules/problem.js';
import { TYPES } from '../schema/types.js';

export interface PartlyKnown extends Manifest {
  /**
   * What is not at hand: some of its `values`, the `rest` of an object that may be only a base or a patch,
   * or a `patch` that is known to apply to it.
   */
  lacks?: 'values' | 'rest' | 'patch';
  /** As it was before its variables took their defaults, where it is not known that Flux fills them in. */
  beforeDefaults?: JsonObject;
}

/** The manifest as it will be applied. Without variables, only defaults are filled in. */
export function filledIn<Given extends PartlyKnown>(manifest: Given, variables?: Variables): Given {
  const object = substitute(withoutSops(manifest.object), variables ?? new Map());
  if (object === manifest.object) return manifest;
  const { apiVersion, type } = toManifest(object) ?? manifest;
  return {
    ...manifest,
    object,
    apiVersion,
    type,
    beforeDefaults: variables === undefined ? manifest.object : undefined,
  };
}

export function trustIn(manifest: PartlyKnown, problem: Problem): 'excused' | 'unsure' | undefined {
  const { lacks } = manifest;
  if (restsOnPlaceholder(manifest, problem) || (lacks === 'rest' && problem.fault.type === 'missing'))
    return 'excused';
  return lacks === 'patch' || (lacks !== undefined && problem.fate.startsWith('refused'))
    ? 'unsure'
    : undefined;
}

function restsOnPlaceholder(
  { object, beforeDefaults }: PartlyKnown,
  { path, fault, fate }: Problem,
): boolean {
  if (path.some((step) => holdsPlaceholder(step))) return true;
  if (fault.type === 'undeclared' || fault.type === 'missing' || fate === 'dropped') return false;
  const value = valueAt(object, ...path);
  if (fault.type === 'mistyped') {
    if (typeof value === 'string') return holdsPlaceholder(value);
    // Tools other than Flux keep the quotes around a variable.
    const written = valueAt(beforeDefaults, ...path);
    return typeof written === 'string' && (fault.expected & TYPES.string) !== 0;
  }
  if (holdsPlaceholder(value)) return true;
  // A rule across fields compares a name with names, or a selector with labels.
  const compared = path.some((step) => step === 'labels' || step === 'selector')
    ? ['labels', 'selector']
    : path.slice(-1);
  return fate === 'refused-unless-merged' && hasPlaceholderUnder(object, compared);
}

function hasPlaceholderUnder(value: Json | undefined, keys: readonly (string | number)[]): boolean {
  if (Array.isArray(value)) return value.some((item) => hasPlaceholderUnder(item, keys));
  return (
    isObject(value) &&
    Object.entries(value).some(([key, child]) =>
      keys.includes(key) ? holdsPlaceholder(child) : hasPlaceholderUnder(child, keys),
    )
  );
}
