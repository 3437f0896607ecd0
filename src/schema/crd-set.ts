import type { JsonObject } from '../manifest/json.js';
import { groupKindOf, type Manifest } from '../manifest/manifest.js';
import { BrokenCrdError, crdDefect, defineCrd, kindNamedBy } from './crd.js';
import type { KindDefinition } from './kind.js';

type CrdEntry = { define: () => KindDefinition } | { defect: string };

/** CRDs that were read from manifests. */
export interface CrdSet {
  /** Says why the CRD defines no kind, if so. In one scope, the last CRD of a kind counts. */
  add: (crd: Manifest, scope?: string) => string | undefined;
  /** Prefers the CRD of the same scope to the first of any other. Throws a BrokenCrdError. */
  find: (type: { group: string; kind: string }, scope?: string) => KindDefinition | undefined;
  sound: () => KindDefinition[];
}

/** Each CRD is compacted at once, since most of it is descriptions. With `keepsWhole`, only when it is asked for. */
export function crdSet(keepsWhole = false): CrdSet {
  const byKind = new Map<string, Map<string | undefined, CrdEntry>>();
  return {
    add: ({ object }, scope) => {
      const named = kindNamedBy(object);
      const defect = crdDefect(object);
      if (named === undefined) return defect;
      const entry = defect === undefined ? { define: definerOf(object, keepsWhole) } : { defect };
      byKind.getOrInsert(groupKindOf(named), new Map()).set(scope, entry);
      return defect;
    },
    find: (type, scope) => {
      const byScope = byKind.get(groupKindOf(type));
      const entry = byScope?.get(scope) ?? byScope?.values().next().value;
      if (entry !== undefined && 'defect' in entry)
        throw new BrokenCrdError(`its CRD is broken: ${entry.defect}`);
      return entry?.define();
    },
    sound: () =>
      [...byKind.values()]
        .flatMap((byScope) => [...byScope.values()])
        .flatMap((entry) => ('define' in entry ? entry.define() : [])),
  };
}

function definerOf(crd: JsonObject, isLate: boolean): () => KindDefinition {
  let state: { crd: JsonObject } | KindDefinition = isLate ? { crd } : defineCrd(crd);
  return () => (state = 'crd' in state ? defineCrd(state.crd) : state);
}
