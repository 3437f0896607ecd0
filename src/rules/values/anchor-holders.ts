// A key that is there only to hold a YAML anchor takes effect through its aliases, which a record has expanded.
import { childrenOf, nodesOf, type ValueNode } from '../../templates/value-tree.js';
import { isObject, type Json, type JsonObject } from '../../manifest/json.js';

const HOLDER_NAME = /^([._]|x-)|anchors?$/i;
const MIN_TELLING_NUMBER = 10;

export function isNamedAsHolder(key: string): boolean {
  return HOLDER_NAME.test(key);
}

/** The top-level keys whose value, or half of whose entries, stand under another key too. */
export function repeatedSections(values: JsonObject): Set<string> {
  const nodes = nodesOf(values);
  const sections = new Map<ValueNode | undefined, string>();
  for (const node of nodes.slice(1)) sections.set(node, sections.get(node.parent) ?? String(node.step));

  // Equal values get one number, so that comparing them costs nothing.
  const numbers = new Map<string, number>();
  const parts = new Map<ValueNode | undefined, string[]>();
  const marks = new Map<ValueNode, string[]>();
  const seenIn = new Map<string, Set<string | undefined>>();
  for (const node of nodes.toReversed()) {
    const { value, step, parent } = node;
    const text =
      typeof value === 'object' ? `{${parts.get(node)?.sort().join() ?? ''}` : JSON.stringify(value);
    const number = numbers.get(text) ?? numbers.size;
    numbers.set(text, number);
    const entry = `${JSON.stringify(step)}:${number}`;
    parts.getOrInsert(parent, []).push(entry);
    const own = isTelling(value) ? [entry, String(number)] : step === 'enabled' ? [] : [entry];
    marks.set(node, own);
    for (const mark of own) seenIn.getOrInsert(mark, new Set()).add(sections.get(node));
  }

  const repeated = new Set<string>();
  const votes = new Map<ValueNode | undefined, number>();
  for (const node of nodes.toReversed()) {
    const vote = votes.get(node) ?? 0;
    const isRepeated =
      marks.get(node)?.some((mark) => (seenIn.get(mark)?.size ?? 0) > 1) === true ||
      (vote > 0 && vote * 2 >= childrenOf(node).length);
    if (!isRepeated) continue;
    votes.set(node.parent, (votes.get(node.parent) ?? 0) + 1);
    if (node.parent === nodes[0]) repeated.add(String(node.step));
  }
  return repeated;
}

/** Two values such as `true` or `1` are equal by chance. */
function isTelling(value: Json): boolean {
  if (typeof value === 'number') return value >= MIN_TELLING_NUMBER;
  if (typeof value === 'string' || Array.isArray(value)) return value.length > 0;
  return isObject(value) && Object.keys(value).some((key) => key !== 'enabled');
}
