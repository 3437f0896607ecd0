// Finds the value that a part of a manifest was printed from.
import { isDeepStrictEqual } from 'node:util';
import { isObject, valueAt, type Json, type JsonObject } from '../manifest/json.js';
import { memoise } from '../manifest/memoise.js';
import type { Path } from '../manifest/path.js';
import { garbleIn } from '../templates/garble.js';
import { ANY_KEY, is, type Operands, type Usage } from '../templates/operand.js';
import type { Flow } from '../templates/value-flow.js';
import {
  childrenOf,
  groupNodes,
  mergeValues,
  nodesOf,
  pathOf,
  type ValueNode,
} from '../templates/value-tree.js';
import { namesOf, shortlist } from './shortlist.js';

export interface ValueSource {
  path: Path;
  /** The user gave it, and not the chart's defaults. */
  isGiven: boolean;
  /** How alike the maps and lists around it are to those around the field: up to 1 for each level. */
  agreement: number;
}

export interface ValueSources {
  /** Among the values that a template printed at the first `depth` steps of the path. */
  printedBy: (operands: Operands, object: JsonObject, path: Path, depth: number) => ValueSource[];
  /** Among all that the user gave in a section, for when the template is not at hand. */
  givenIn: (section: Path, object: JsonObject, path: Path, isKey: boolean) => ValueSource[];
}

export function valueSources(flow: Flow, config: JsonObject, defaults: Json): ValueSources {
  const top: ValueNode = { value: mergeValues(defaults, config) };
  const childrenIn = memoise(childrenOf);
  const childrenByKey = memoise((node: ValueNode) => groupNodes(childrenIn(node), ({ step }) => [step]));
  const likelyChildren = shortlist(({ value }) => value);
  const likelyNamesakes = shortlist(({ parent }) => parent?.value);

  /** The values at these steps below the nodes that may be the source of the field at `path`. */
  const descend = (start: ValueNode[], steps: Path, object: JsonObject, path: Path): ValueNode[] =>
    steps.reduce((nodes, step) => {
      // A template may put other items before those of a list, so an index says little.
      const isAny = step === ANY_KEY || typeof step === 'number';
      const next = nodes.flatMap((node) =>
        isAny ? likelyChildren(childrenIn(node), object, path) : (childrenByKey(node).get(step) ?? []),
      );
      flow.spend(next.length + 1);
      return typeof step === 'number' ? next.filter((node) => typeof node.step === 'number') : next;
    }, start);

  /** The share of one map's entries that another has too. */
  const shareOf = memoise((ours: JsonObject) =>
    memoise((theirs: JsonObject) => {
      const keys = Object.keys(ours);
      flow.spend(keys.length);
      return keys.filter((key) => isShallowEqual(ours[key], valueAt(theirs, key))).length / keys.length;
    }),
  );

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
      agreement += shareOf(ours)(theirs);
    }
    const own = pathOf(node);
    // Settles only a tie: a chart that makes an object of each entry of a map names it by the key.
    if (namesOf(object).some((name) => own.includes(name))) agreement += 0.0005;
    return { path: own, isGiven: valueAt(config, ...own) !== undefined, agreement };
  };

  const usagesIn = (operands: Operands): Usage[] =>
    [
      ...flow.reach(operands, (operand) => {
        if (is('usage')(operand)) return operand.merged;
        return is('context')(operand) ? [] : flow.partsOf(operand);
      }),
    ].filter(is('usage'));

  let given: Map<Json | undefined, ValueNode[]> | undefined;
  const givenWith = (keyOrValue: Json | undefined): ValueNode[] => {
    given ??= groupNodes(nodesOf(config), ({ step, value }) =>
      typeof value === 'object' ? [step] : [step, value],
    );
    return given.get(keyOrValue) ?? [];
  };

  return {
    printedBy(operands, object, path, depth) {
      const actual = valueAt(object, ...path);
      const rest = path.slice(depth);
      const key = path.findLast((step) => typeof step === 'string') ?? '';
      return usagesIn(operands).flatMap((usage) => {
        const printed = descend([top], usage.path, object, path);
        const copied = descend(printed, rest, object, path).filter(({ value }) => printsAs(value, actual));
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
        const nodes = likelyNamesakes(givenWith(mark), object, path);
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
