import { isObject, stringAt, valueAt, type Json } from '../../manifest/json.js';
import type { Path } from '../../manifest/path.js';
import type { Source } from '../sources.js';

/** `values` are those of `helmCharts`; `data` is any other file that kustomize reads. */
export type Role = 'resource' | 'component' | 'patch' | 'plugin' | 'generated' | 'values' | 'data';

export type Fields = readonly (readonly [path: string, role: Role])[];

// Every field that kustomize loads a path or URL from. Nothing else of the repository reaches it.
export const KUSTOMIZATION_FIELDS: Fields = [
  ['resources.*', 'resource'],
  ['bases.*', 'resource'],
  ['components.*', 'component'],
  ['patchesStrategicMerge.*', 'patch'],
  ['patches.*.path', 'patch'],
  ['patchesJson6902.*.path', 'patch'],
  ['generators.*', 'plugin'],
  ['transformers.*', 'plugin'],
  ['validators.*', 'plugin'],
  ...['configMapGenerator', 'secretGenerator'].flatMap((field): Fields => [
    [`${field}.*.files.*`, 'generated'],
    [`${field}.*.envs.*`, 'data'],
    [`${field}.*.env`, 'data'],
  ]),
  ['helmCharts.*.valuesFile', 'values'],
  ['helmCharts.*.additionalValuesFiles.*', 'values'],
  ['replacements.*.path', 'data'],
  ['configurations.*', 'data'],
  ['crds.*', 'data'],
  ['openapi.path', 'data'],
];

export const BUILTIN_PLUGIN_FIELDS: Fields = [
  ['path', 'patch'],
  ['paths.*', 'patch'],
  ['files.*', 'generated'],
  ['envs.*', 'data'],
  ['env', 'data'],
  ['replacements.*.path', 'data'],
  ['targetFilePath', 'data'],
];

/** The Helm generator is built in too, but it would run Helm on what was never vetted. */
export function isBuiltin({ value }: Source): boolean {
  const kind = stringAt(value, 'kind') ?? '';
  return (
    stringAt(value, 'apiVersion') === 'builtin' &&
    /^(\w+Transformer|(ConfigMap|Secret)Generator)$/.test(kind) &&
    valueAt(value, 'items') === undefined
  );
}

/** Go matches a key to a field in any letter case. */
export function foldCase(key: string): string {
  return key.toUpperCase().toLowerCase();
}

export function pathsAt(value: Json | undefined, [step, ...rest]: readonly string[]): Path[] {
  if (value === undefined || value === null || value === '') return [];
  if (step === undefined) return [[]];
  const keys = Array.isArray(value)
    ? [...value.keys()].filter(() => step === '*')
    : Object.keys(isObject(value) ? value : {}).filter((key) => foldCase(key) === foldCase(step));
  return keys.flatMap((key: string | number) =>
    pathsAt(valueAt(value, key), rest).map((path) => [key, ...path]),
  );
}
