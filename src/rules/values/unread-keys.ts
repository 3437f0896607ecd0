import { ANY_KEY, type Usage } from '../../helm/meaning.js';
import { isObject, type Json } from '../../manifest/json.js';
import { MAX_DEPTH } from '../../manifest/limits.js';
import type { Path } from '../../manifest/path.js';

/** Why a key that no template reads by name may count all the same. */
export type Doubt =
  /** Its map is printed, ranged over or indexed by a computed key. */
  | 'taken-whole'
  /** Its map is given to a template that is not at hand. */
  | 'handed-on'
  /** All the values are. */
  | 'library'
  | 'subchart';

export interface UnreadKey {
  path: Path;
  value: Json;
  /** How the templates use the map that holds it. */
  around: readonly Usage[];
  doubt: Doubt | undefined;
}

/** The keys that no template reads by name, and how many others there are. Below a key in doubt, the search goes on. */
export function unreadKeys(
  values: Json,
  top: Usage,
  unseen: readonly Usage[],
): { unread: UnreadKey[]; read: number } {
  const found = { unread: [] as UnreadKey[], read: 0 };
  const sections = new Set(unseen);

  const doubtOn = (usages: readonly Usage[], path: Path, outer: Doubt | undefined): Doubt | undefined => {
    if (outer !== undefined && outer !== 'library') return outer;
    if (usages.some((usage) => sections.has(usage))) return 'subchart';
    const isGlobal = path.length === 1 && path[0] === 'global';
    if (isGlobal && sections.size > 0) return 'subchart';
    if (usages.some(({ whole }) => whole)) return 'taken-whole';
    if (usages.some(({ handedOn }) => handedOn)) return path.length === 0 ? 'library' : 'handed-on';
    if (isGlobal && outer === 'library') return 'handed-on';
    // With no key of it read, a template only asks whether it is empty.
    const isOnlyTested = usages.every(({ children }) => children.size === 0);
    return isOnlyTested && path.length > 0 && path.at(-1) !== 'global' ? 'taken-whole' : outer;
  };

  const visit = (value: Json | undefined, path: Path, around: readonly Usage[], outer?: Doubt): void => {
    if (typeof value !== 'object' || value === null || path.length > MAX_DEPTH) return;
    const doubt = doubtOn(around, path, outer);
    const below = (key: string): Usage[] => around.flatMap(({ children }) => children.get(key) ?? []);
    const anyKey = below(ANY_KEY);
    if (Array.isArray(value)) {
      if (anyKey.length > 0)
        for (const [index, item] of value.entries()) visit(item, [...path, index], anyKey, doubt);
      return;
    }
    for (const [key, child = null] of Object.entries(value)) {
      const named = key === ANY_KEY ? [] : below(key);
      const at = [...path, key];
      if (named.length > 0) {
        found.read++;
        visit(child, at, [...named, ...anyKey], doubt);
        continue;
      }
      const mayCount = around.some(({ ranged }) => ranged) || anyKey.some((usage) => suits(child, usage));
      const isGlobal = key === 'global' && path.length === 0 && (sections.size > 0 || doubt === 'library');
      const own = mayCount && (doubt ?? 'library') === 'library' ? 'taken-whole' : doubt;
      if (!isGlobal) found.unread.push({ path: at, value: child, around, doubt: own });
      if (isGlobal || (own !== undefined && own !== 'library')) visit(child, at, anyKey, doubt);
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
