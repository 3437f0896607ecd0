import { isObject, type Json, type JsonObject } from '../manifest/json.js';
import { MAX_DEPTH } from '../manifest/limits.js';
import type { Path } from '../manifest/path.js';
import type { ChartNode } from '../helm/chart-tree.js';
import type { Release } from '../helm/release.js';

const MAX_VALUES = 100_000;

/** A value, and the way to it. */
export interface ValueNode {
  value: Json;
  step?: string | number;
  parent?: ValueNode;
}

export function childrenOf(parent: ValueNode): ValueNode[] {
  const { value } = parent;
  if (Array.isArray(value)) return value.map((item, step) => ({ value: item, step, parent }));
  if (!isObject(value)) return [];
  return Object.entries(value).map(([step, child]) => ({ value: child ?? null, step, parent }));
}

/** A value and all below it, each after its parent. */
export function nodesOf(value: Json | undefined): ValueNode[] {
  const levels: ValueNode[][] = [];
  let level: ValueNode[] = [{ value: value ?? null }];
  for (; level.length > 0 && levels.length <= MAX_DEPTH; level = level.flatMap(childrenOf))
    levels.push(level);
  return levels.flat();
}

/** The nodes under each of the marks that they have. */
export function groupNodes<Mark>(
  nodes: readonly ValueNode[],
  marksOf: (node: ValueNode) => Iterable<Mark>,
): Map<Mark, ValueNode[]> {
  const groups = new Map<Mark, ValueNode[]>();
  for (const node of nodes) {
    for (const mark of new Set(marksOf(node))) groups.getOrInsert(mark, []).push(node);
  }
  return groups;
}

/** Whether the values and the defaults are too many or too deep to follow. A deep value counts for more. */
export function hasTooManyValues({ config }: Release, charts: readonly ChartNode[]): boolean {
  let weight = 0;
  const exceeds = (value: Json | undefined, depth: number): boolean =>
    (weight += 1 + depth / 8) > MAX_VALUES ||
    depth > MAX_DEPTH ||
    (typeof value === 'object' && Object.values(value ?? {}).some((child) => exceeds(child, depth + 1)));
  return [config, ...charts.map(({ chart }) => chart?.values)].some((values) => exceeds(values, 0));
}

/** Null, or an empty string, list or map. */
export function isBlank(value: Json | undefined): boolean {
  return value === '' || (typeof value === 'object' && Object.keys(value ?? {}).length === 0);
}

export function pathOf(node: ValueNode): Path {
  const path: (string | number)[] = [];
  for (let at: ValueNode | undefined = node; at?.step !== undefined; at = at.parent) path.push(at.step);
  return path.reverse();
}

/** The defaults of all the charts as one tree, in which a parent's win over its subcharts'. */
export function defaultsOf(charts: readonly ChartNode[]): Json {
  const trees = new Map<ChartNode | undefined, [string, Json][]>();
  let tree: Json = {};
  for (const node of charts.toReversed()) {
    tree = mergeValues(Object.fromEntries(trees.get(node) ?? []), node.chart?.values ?? {});
    if (node.chart === undefined) continue;
    trees.getOrInsert(node.parent, []).push([node.name, tree]);
  }
  return tree;
}

/** Lays values over others, as Helm does: maps are merged, and all else is replaced. A null is kept. */
export function mergeValues(base: Json | undefined, top: JsonObject): JsonObject;
export function mergeValues(base: Json | undefined, top: Json, depth?: number): Json;
export function mergeValues(base: Json | undefined, top: Json, depth = 0): Json {
  if (!isObject(base) || !isObject(top) || depth > MAX_DEPTH) return top;
  const merged = new Map(Object.entries(base));
  for (const [key, value] of Object.entries(top)) {
    merged.set(key, mergeValues(merged.get(key), value ?? null, depth + 1));
  }
  return Object.fromEntries(merged);
}
