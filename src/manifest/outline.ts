import type { EventType, State } from 'js-yaml';
import { MERGE_KEY, replayMerges } from './merge-order.js';
import type { Path } from './path.js';

/** Where a document's keys and list items stand. Lines count from 0. */
export interface Outline {
  line: number;
  children?: Map<string | number, Outline>;
  repeatedKeys?: Set<string>;
}

interface ParsedNode {
  outline: Outline;
  result?: unknown;
  beforeColon?: boolean;
  parts: ParsedNode[];
}

const COLON = /\s*:/y;

/**
 * Builds an outline from js-yaml's events, and puts the parsed mappings' merges in order as it goes.
 * It doubles the cost of a parse, so it runs only on demand.
 */
export function recordOutline(): { listener: (event: EventType, state: State) => void; outline: Outline } {
  const outline: Outline = { line: 0 };
  const open: ParsedNode[] = [];
  const listener = (event: EventType, state: State): void => {
    if (event === 'open') {
      open.push({ outline: open.length === 0 ? outline : { line: 0 }, parts: [] });
      (open.at(-1) as ParsedNode).outline.line = state.line;
      return;
    }
    const node = open.pop() as ParsedNode;
    node.result = state.result;
    COLON.lastIndex = state.position;
    node.beforeColon = COLON.test(state.input);
    describeChildren(node, state.kind);
    node.parts = [];
    open.at(-1)?.parts.push(node);
  };
  return { listener, outline };
}

function describeChildren({ outline, parts, result }: ParsedNode, kind: string): void {
  const [first] = parts;
  if (first !== undefined && first.result === result) {
    // The parser tried the node as the first key of a mapping, found no colon, and kept it.
    Object.assign(outline, first.outline);
  } else if (kind === 'sequence' && Array.isArray(result)) {
    outline.children = new Map();
    let next = 0;
    for (const [index, item] of result.entries()) {
      // A bare dash is an item that the parser reports no node for.
      const part = parts[next];
      if (part === undefined || part.result !== item) continue;
      outline.children.set(index, part.outline);
      next++;
    }
  } else if (kind === 'mapping') {
    outline.children = new Map();
    const pairs: [string, unknown][] = [];
    for (let next = 0; next < parts.length; next++) {
      const key = parts[next] as ParsedNode;
      const value = key.beforeColon ? parts[++next] : undefined;
      if (typeof key.result === 'object') continue;
      const name = (key.result as string | number | boolean).toString();
      pairs.push([name, value?.result ?? null]);
      if (name === MERGE_KEY) continue;
      if (outline.children.has(name)) (outline.repeatedKeys ??= new Set()).add(name);
      outline.children.set(name, { ...value?.outline, line: key.outline.line });
    }
    replayMerges(result, pairs);
  }
}

/** The line of a path, or of its nearest ancestor that is written out. */
export function lineOf(outline: Outline, path: Path): number {
  let current = outline;
  for (const step of path) {
    const child = current.children?.get(step);
    if (child === undefined) break;
    current = child;
  }
  return current.line;
}

export function repeatedKeysOf(outline: Outline, path: Path = []): Path[] {
  const own: Path[] = [...(outline.repeatedKeys ?? [])].map((key) => [...path, key]);
  const below = [...(outline.children ?? [])].flatMap(([step, child]) =>
    child.children === undefined ? [] : repeatedKeysOf(child, [...path, step]),
  );
  return own.concat(below);
}
