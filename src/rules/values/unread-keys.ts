import { ANY_KEY, type Usage } from '../../templates/operand.js';
import { isObject, valueAt, type Json } from '../../manifest/json.js';
import { MAX_DEPTH } from '../../manifest/limits.js';
import type { Path } from '../../manifest/path.js';

/** Rancher, Fleet, RKE2 and werf put values of their own under `global`, whatever the chart. */
const TOOLS_GLOBALS = ['cattle', 'fleet', 'rke2DataDir', 'werf'];

/** How a key that no template reads by name may be used all the same. */
export interface IndirectUse {
  cause:
    /** Its map is printed, ranged over or indexed by a computed key. */
    | 'taken-whole'
    /** Its map is given to a template that is not at hand. */
    | 'handed-on'
    /** All the values are given to a library chart that is not at hand. */
    | 'library'
    /** It is in the section of a subchart that is not at hand. */
    | 'subchart';
  /** How many steps of the key's path lead to that map. */
  depth: number;
}

export interface UnreadKey {
  path: Path;
  value: Json;
  /** How the templates use the map that holds it. */
  around: readonly Usage[];
  indirectUse: IndirectUse | undefined;
}

/** The keys that no template reads by name, and how many are read. The keys below one with an indirect use are listed too. */
export function unreadKeys(
  values: Json,
  top: Usage,
  unseen: readonly Usage[],
): { unread: UnreadKey[]; read: number } {
  const found = { unread: [] as UnreadKey[], read: 0 };
  const sections = new Set(unseen);
  const isFilledByTool = TOOLS_GLOBALS.some((key) => valueAt(values, 'global', key) !== undefined);
  let globalCause: IndirectUse['cause'] | undefined = isFilledByTool ? 'taken-whole' : undefined;
  if (top.handedOn) globalCause = 'handed-on';
  if (sections.size > 0) globalCause = 'subchart';
  const isGlobal = (path: Path): boolean => path.length === 1 && path[0] === 'global';

  const causeAt = (path: Path, usages: readonly Usage[]): IndirectUse['cause'] | undefined => {
    if (usages.some((usage) => sections.has(usage))) return 'subchart';
    if (usages.some(({ whole }) => whole)) return 'taken-whole';
    if (usages.some(({ handedOn }) => handedOn)) return path.length === 0 ? 'library' : 'handed-on';
    if (isGlobal(path)) return globalCause;
    // If a map is read but none of its keys is, the template tests whether it is empty, so any key has an effect.
    return path.length > 0 && usages.every(({ children }) => children.size === 0) ? 'taken-whole' : undefined;
  };
  /** The outermost map's cause holds for all below it, but `library`, the vaguest, gives way to an inner map's. */
  const within = (
    outer: IndirectUse | undefined,
    cause: IndirectUse['cause'] | undefined,
    depth: number,
  ): IndirectUse | undefined =>
    cause === undefined || (outer !== undefined && outer.cause !== 'library') ? outer : { cause, depth };

  const visit = (value: Json, path: Path, around: readonly Usage[], outer?: IndirectUse): void => {
    if (typeof value !== 'object' || value === null || path.length > MAX_DEPTH) return;
    const indirectUse = within(outer, causeAt(path, around), path.length);
    const below = (key: string): Usage[] => around.flatMap(({ children }) => children.get(key) ?? []);
    const anyKey = below(ANY_KEY);
    if (Array.isArray(value)) {
      if (anyKey.length > 0)
        for (const [index, item] of value.entries()) visit(item, [...path, index], anyKey, indirectUse);
      return;
    }
    for (const [key, child = null] of Object.entries(value)) {
      if (isFilledByTool && path.length === 0 && key === 'werf') continue;
      const named = key === ANY_KEY ? [] : below(key);
      const at = [...path, key];
      if (named.length > 0 || (isGlobal(at) && globalCause !== undefined)) {
        found.read++;
        visit(child, at, [...named, ...anyKey], indirectUse);
        continue;
      }
      const mayCount = around.some(({ ranged }) => ranged) || anyKey.some((usage) => suits(child, usage));
      const own = within(indirectUse, mayCount ? 'taken-whole' : undefined, path.length);
      found.unread.push({ path: at, value: child, around, indirectUse: own });
      if (own !== undefined && own.cause !== 'library') visit(child, at, anyKey, indirectUse);
    }
  };
  visit(values, [], [top]);
  return found;
}

/** Whether a value can be what a template looks for under a computed key. */
function suits(value: Json, { whole, handedOn, children }: Usage): boolean {
  if (whole || handedOn || children.size === 0) return true;
  if (children.has(ANY_KEY)) return typeof value === 'object';
  return isObject(value) && Object.keys(value).some((key) => children.has(key));
}
