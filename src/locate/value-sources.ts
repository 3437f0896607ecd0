// Finds the value that a part of a manifest was printed from.
import { isDeepStrictEqual } from 'node:util';
import { isObject, valueAt, type Json, type JsonObject } from '../manifest/json.js';
import type { Path } from '../manifest/path.js';
import { garbleIn } from '../templates/garble.js';
import { ANY_KEY, is, type Meanings, type Usage } from '../templates/meaning.js';
import type { Flow } from '../templates/value-flow.js';
import { childrenOf, nodesOf, overlay, pathOf, type ValueNode } from '../templates/value-tree.js';

export interface ValueSource {
  path: Path;
  /** The user gave it, and not the chart's defaults. */
  isGiven: boolean;
  /** How many of the maps and lists around it came with it unchanged. */
  agreement: number;
}

export interface ValueSources {
  /** Among the values that a template printed at the first `depth` steps of the path. */
  printedBy: (meanings: Meanings, object: JsonObject, path: Path, depth: number) => ValueSource[];
  /** Among all that the user gave in a section, for when the template is not at hand. */
  givenIn: (section: Path, object: JsonObject, path: Path, isKey: boolean) => ValueSource[];
}

export function valueSources(flow: Flow, config: JsonObject, defaults: Json): ValueSources {
  const top: ValueNode = { value: overlay(defaults, config) };
  const childAt = (parent: ValueNode, step: string | number): ValueNode[] => {
    const value = valueAt(parent.value, step);
    return value === undefined ? [] : [{ value, step, parent }];
  };
  const descend = (nodes: ValueNode[], step: string | number): ValueNode[] => {
    // A template may put other items before those of a list, so an index says little.
    const isAny = step === ANY_KEY || typeof step === 'number';
    const next = nodes.flatMap((node) => (isAny ? childrenOf(node) : childAt(node, step)));
    flow.spend(next.length + 1);
    return typeof step === 'number' ? next.filter((node) => typeof node.step === 'number') : next;
  };

  const sourceOf = (node: ValueNode, object: JsonObject, path: Path): ValueSource => {
    let agreement = 0;
    for (let at = node, end = path.length; at.parent !== undefined && end > 1; at = at.parent, end--) {
      const [ours, theirs] = [at.parent.value, valueAt(object, ...path.slice(0, end - 1))];
      if (!isObject(ours) || !isObject(theirs)) {
        if (Array.isArray(ours) !== Array.isArray(theirs)) break;
        if (at.step === path[end - 1]) agreement += 0.01;
        continue;
      }
      if (at.step !== path[end - 1]) break;
      const keys = Object.keys(ours);
      flow.spend(keys.length);
      agreement += keys.filter((key) => isShallowEqual(ours[key], valueAt(theirs, key))).length / keys.length;
    }
    const own = pathOf(node);
    return { path: own, isGiven: valueAt(config, ...own) !== undefined, agreement };
  };

  const usagesIn = (meanings: Meanings): Usage[] =>
    [
      ...flow.reach(meanings, (meaning) => {
        if (is('usage')(meaning)) return meaning.merged;
        return is('context')(meaning) ? [] : flow.partsOf(meaning);
      }),
    ].filter(is('usage'));

  let given: Map<Json | undefined, ValueNode[]> | undefined;
  const indexGiven = (): NonNullable<typeof given> => {
    const index: NonNullable<typeof given> = new Map();
    for (const node of nodesOf(config)) {
      for (const mark of new Set([node.step, typeof node.value === 'object' ? undefined : node.value])) {
        if (!index.has(mark)) index.set(mark, []);
        index.get(mark)?.push(node);
      }
    }
    return index;
  };

  return {
    printedBy(meanings, object, path, depth) {
      const actual = valueAt(object, ...path);
      const rest = path.slice(depth);
      const key = path.findLast((step) => typeof step === 'string') ?? '';
      return usagesIn(meanings).flatMap((usage) => {
        const printed = usage.path.reduce(descend, [top]);
        const copied = rest.reduce(descend, printed).filter(({ value }) => printsAs(value, actual));
        // Some charts take a block of YAML as a string.
        const blocks = printed.filter(({ value }) => {
          if (rest.length === 0 || typeof value !== 'string') return false;
          flow.spend(value.length >> 6);
          return value.split('\n').some((line) => line.replace(/^[\s-]*/, '').startsWith(`${key}:`));
        });
        return [...copied, ...blocks].map((node) => sourceOf(node, object, path));
      });
    },
    givenIn(section, object, path, isKey) {
      const actual = valueAt(object, ...path);
      const find = (mark: Json | undefined): ValueSource[] => {
        const nodes = (given ??= indexGiven()).get(mark) ?? [];
        flow.spend(nodes.length);
        return nodes
          .filter(({ value, step }) => printsAs(value, actual) && (step === mark || value === mark))
          .map((node) => sourceOf(node, object, path))
          .filter(
            (source) => source.path[0] === 'global' || section.every((step, at) => step === source.path[at]),
          );
      };
      const step = path.at(-1);
      const byKey = typeof step === 'string' ? find(step) : [];
      if (byKey.length > 0 || isKey || typeof actual !== 'string' || actual === '') return byKey;
      const exponent = garbleIn(actual).find(({ kind }) => kind === 'exponent');
      return find(exponent === undefined ? actual : Number(exponent.text));
    },
  };
}

/** The one source that fits best, if there is one. */
export function bestOf<T extends ValueSource>(sources: readonly T[]): T | undefined {
  const rank = ({ agreement, isGiven }: T): number => agreement + (isGiven ? 0.001 : 0);
  const [best, ...others] = sources.toSorted((a, b) => rank(b) - rank(a));
  const hasRival = others.some(
    (other) => best && rank(other) === rank(best) && !isDeepStrictEqual(other.path, best.path),
  );
  return hasRival ? undefined : best;
}

function isShallowEqual(ours: Json | undefined, theirs: Json | undefined): boolean {
  return typeof ours === 'object' ? typeof theirs === 'object' : ours === theirs;
}

function printsAs(value: Json, actual: Json | undefined): boolean {
  if (isDeepStrictEqual(value, actual)) return true;
  if (typeof value === 'string') {
    // Without quotes, a string may be read as another type. `tpl` makes anything of a template.
    return typeof actual === 'object'
      ? false
      : typeof actual === 'string'
        ? value.includes('{{')
        : value === String(actual);
  }
  if (typeof actual !== 'string') {
    // A template may leave out or add a key, and `tpl` may fill in the strings.
    return isObject(value)
      ? isObject(actual) && Object.keys(value).some((key) => key in actual)
      : Array.isArray(value) && Array.isArray(actual) && value.length === actual.length;
  }
  return garbleIn(actual).some(({ kind, text }) =>
    kind === 'map' ? isObject(value) : Number(text) === value,
  );
}
