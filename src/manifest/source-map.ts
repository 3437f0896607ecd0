import type { EventType, State } from 'js-yaml';
import { MERGE_KEY, replayMerges } from './merge-order.js';
import type { Path } from './path.js';

/** Where a document's keys and list items stand. Lines count from 0. */
export interface SourceMap {
  line: number;
  children?: Map<string | number, SourceMap>;
  repeatedKeys?: Set<string>;
  /** Keys such as `y` or `on`, under the names that YAML gives them: `true` and `false`. */
  booleanKeys?: Set<string>;
  /** Its key has no colon, like `b` in `{key: a,b}`. */
  lacksColon?: boolean;
}

interface ParsedNode {
  sourceMap: SourceMap;
  result?: unknown;
  start: number;
  beforeColon?: boolean;
  isBooleanWord?: boolean;
  parts: ParsedNode[];
}

const COLON = /\s*:/y;

/**
 * Builds a source map from js-yaml's events, and puts the parsed mappings' merges in order as it goes.
 * It doubles the cost of a parse, so it runs only on demand.
 */
export function recordSourceMap(): {
  listener: (event: EventType, state: State) => void;
  sourceMap: SourceMap;
} {
  const sourceMap: SourceMap = { line: 0 };
  const open: ParsedNode[] = [];
  const listener = (event: EventType, state: State): void => {
    if (event === 'open') {
      open.push({ sourceMap: open.length === 0 ? sourceMap : { line: 0 }, start: state.position, parts: [] });
      (open.at(-1) as ParsedNode).sourceMap.line = state.line;
      return;
    }
    const node = open.pop() as ParsedNode;
    node.result = state.result;
    COLON.lastIndex = state.position;
    node.beforeColon = COLON.test(state.input);
    if (typeof node.result === 'boolean')
      node.isBooleanWord = !/true|false/i.test(state.input.slice(node.start, state.position));
    describeChildren(node, state.kind);
    node.parts = [];
    open.at(-1)?.parts.push(node);
  };
  return { listener, sourceMap };
}

function describeChildren({ sourceMap, parts, result }: ParsedNode, kind: string): void {
  const [first] = parts;
  if (first !== undefined && first.result === result) {
    // The parser tried the node as the first key of a mapping, found no colon, and kept it.
    Object.assign(sourceMap, first.sourceMap);
  } else if (kind === 'sequence' && Array.isArray(result)) {
    sourceMap.children = new Map();
    let next = 0;
    for (const [index, item] of result.entries()) {
      // A bare dash is an item that the parser reports no node for.
      const part = parts[next];
      if (part === undefined || part.result !== item) continue;
      sourceMap.children.set(index, part.sourceMap);
      next++;
    }
  } else if (kind === 'mapping') {
    sourceMap.children = new Map();
    const pairs: [string, unknown][] = [];
    for (let next = 0; next < parts.length; next++) {
      const key = parts[next] as ParsedNode;
      const value = key.beforeColon ? parts[++next] : undefined;
      if (typeof key.result === 'object') continue;
      const name = (key.result as string | number | boolean).toString();
      pairs.push([name, value?.result ?? null]);
      if (name === MERGE_KEY) continue;
      if (sourceMap.children.has(name)) (sourceMap.repeatedKeys ??= new Set()).add(name);
      if (key.isBooleanWord) (sourceMap.booleanKeys ??= new Set()).add(name);
      sourceMap.children.set(name, {
        ...value?.sourceMap,
        line: key.sourceMap.line,
        lacksColon: !key.beforeColon,
      });
    }
    replayMerges(result, pairs);
  }
}

/** The line of a path, or of its nearest ancestor that is written out. */
export function lineOf(sourceMap: SourceMap, path: Path): number {
  let current = sourceMap;
  for (const step of path) {
    const child = current.children?.get(step);
    if (child === undefined) break;
    current = child;
  }
  return current.line;
}

/** Also true of a key that is not written at that path, since a merge or an alias may have brought it. */
export function mayLackColon(sourceMap: SourceMap, path: Path): boolean {
  const found = path.reduce<SourceMap | undefined>((parent, step) => parent?.children?.get(step), sourceMap);
  return found?.lacksColon ?? true;
}

export function pathsOf(keys: 'repeatedKeys' | 'booleanKeys', sourceMap: SourceMap, path: Path = []): Path[] {
  const own: Path[] = [...(sourceMap[keys] ?? [])].map((key) => [...path, key]);
  const below = [...(sourceMap.children ?? [])].flatMap(([step, child]) =>
    child.children === undefined ? [] : pathsOf(keys, child, [...path, step]),
  );
  return own.concat(below);
}
