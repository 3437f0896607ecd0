import { groupKindOf, type Manifest } from '../manifest/manifest.js';
import { BrokenCrdError, crdDefect, defineCrd, kindNamedBy } from './crd.js';
import type { KindDefinition } from './kind.js';

type Entry = KindDefinition | { defect: string };

/** CRDs that were read from manifests. Each is compacted at once, since most of a CRD is descriptions. */
export interface CrdSet {
  /** Says why the CRD defines no kind, if so. In one scope, the last CRD of a kind counts. */
  add: (crd: Manifest, scope?: string) => string | undefined;
  /** Prefers the CRD of the same scope to the first of any other. Throws a BrokenCrdError. */
  find: (type: { group: string; kind: string }, scope?: string) => KindDefinition | undefined;
  sound: () => KindDefinition[];
}

export function crdSet(): CrdSet {
  const byKind = new Map<string, Map<string | undefined, Entry>>();
  return {
    add: ({ object }, scope) => {
      const named = kindNamedBy(object);
      const defect = crdDefect(object);
      if (named === undefined) return defect;
      const byScope = byKind.get(groupKindOf(named)) ?? new Map<string | undefined, Entry>();
      byKind.set(
        groupKindOf(named),
        byScope.set(scope, defect === undefined ? defineCrd(object) : { defect }),
      );
      return defect;
    },
    find: (type, scope) => {
      const byScope = byKind.get(groupKindOf(type));
      const entry = byScope?.get(scope) ?? byScope?.values().next().value;
      if (entry !== undefined && 'defect' in entry)
        throw new BrokenCrdError(`its CRD is broken: ${entry.defect}`);
      return entry;
    },
    sound: () =>
      [...byKind.values()].flatMap((byScope) => [...byScope.values()]).filter((entry) => 'versions' in entry),
  };
}
