// Comparing each finding in a long list with each of its items would take quadratic time.
import { isObject, stringAt, valueAt, type Json, type JsonObject } from '../manifest/json.js';
import { memoise } from '../manifest/memoise.js';
import type { Path } from '../manifest/path.js';
import { groupNodes, nodesOf, pathOf, type ValueNode } from '../templates/value-tree.js';

const FEW = 16;
const MAX_WORDS = 32;

/** Gives those of many values that may be the source of a field. A list is indexed once, so pass the same array. */
export type Shortlist = (nodes: ValueNode[], object: JsonObject, path: Path) => ValueNode[];

/**
 * Keeps the values that share something rare with the field: an index or key of its path, its object's name, or a
 * scalar of the maps around it, such as an item's name. `wholeOf` gives the part of the values to search for it.
 */
export function shortlist(wholeOf: (node: ValueNode) => Json | undefined): Shortlist {
  const wordsBelow = memoise((value: Json | undefined) => wordsOf(nodesOf(value).map((node) => node.value)));
  const wordsBeside = memoise((value: Json | undefined) =>
    wordsOf(isObject(value) ? Object.values(value) : [value]),
  );
  const indexOf = memoise((nodes: ValueNode[]) =>
    groupNodes<string | number>(nodes, (node) => [...pathOf(node), ...wordsBelow(wholeOf(node))]),
  );
  return (nodes, object, path) => {
    if (nodes.length <= FEW) return nodes;
    const words = path.flatMap((step, at) => [
      step,
      ...wordsBeside(valueAt(object, ...path.slice(0, at + 1))),
    ]);
    const groups = [...words, ...namesOf(object)].map((word) => indexOf(nodes).get(word) ?? []);
    return [...new Set(groups.filter((group) => group.length <= FEW).flat())];
  };
}

/** The object's name, and what is left of it without a prefix such as the release's: `shop-api-v2`, `api-v2`, `v2`. */
export function namesOf(object: JsonObject): string[] {
  const parts = stringAt(object, 'metadata', 'name')?.split('-', MAX_WORDS) ?? [];
  return parts.map((_, at) => parts.slice(at).join('-'));
}

function wordsOf(values: readonly (Json | undefined)[]): string[] {
  return values.flatMap((value) => (typeof value === 'object' ? [] : [String(value)])).slice(0, MAX_WORDS);
}
