import { entriesAt, isObject } from './json.js';

export const MERGE_KEY = '<<';

/**
 * Sets a mapping's fields again, in the order written. The YAML specification lets an explicit key
 * win over a merged one, but in Helm and kubectl whichever comes later wins.
 */
export function replayMerges(mapping: unknown, pairs: readonly [key: string, value: unknown][]): void {
  // With quotes it is a key like any other, and the parser has kept it.
  if (!isObject(mapping) || Object.hasOwn(mapping, MERGE_KEY) || !pairs.some(([key]) => key === MERGE_KEY))
    return;
  for (const [key, value] of pairs) {
    // Within one list of merges, the first wins.
    const fields =
      key === MERGE_KEY
        ? [value]
            .flat()
            .reverse()
            .flatMap((source) => entriesAt(source))
        : [[key, value] as const];
    for (const [name, field] of fields) Object.defineProperty(mapping, name, { value: field });
  }
}
