import { int64 } from './operators.js';
import { duration } from './time.js';
import {
  compare,
  equal,
  fail,
  includes,
  lacks,
  typeNameOf,
  type Opaque,
  type CelMap,
  type Functions,
  type List,
  type Runtime,
  type Value,
} from './values.js';

/** Functions that read every item. */
const WHOLE: Record<string, (list: List, runtime: Runtime) => Value> = {
  isSorted: (list, { budget }) =>
    list.every((item, index) => index === 0 || compare(list[index - 1] as Value, item, budget) <= 0),
  min: (list, runtime) => sorted(list, runtime)[0] ?? fail(),
  max: (list, runtime) => sorted(list, runtime).at(-1) ?? fail(),
  sum,
  sort: sorted,
  reverse: (list) => list.toReversed(),
  distinct: (list, { budget }) =>
    list.filter((item, index) => list.findIndex((other) => equal(item, other, budget)) === index),
  flatten: (list, { budget }) =>
    list.flatMap((item) => {
      if (Array.isArray(item)) budget.spend(item.length);
      return item;
    }),
  // The next three serve the macros and literals that rewrite.ts spells out.
  items: (list) => list,
  entries: (list) => list.map((item, index) => [BigInt(index), item]),
  toMap: (entries) => new Map(entries as [Value, Value][]),
};

const STEPS_PER_ITEM = 4;

export function listFunctions(): Functions {
  const whole = Object.entries(WHOLE).map(([name, handler]): [string, typeof handler] => [
    `${name}(list)`,
    (list, runtime) => {
      runtime.budget.spend(list.length * STEPS_PER_ITEM);
      return handler(list, runtime);
    },
  ]);
  return {
    ...Object.fromEntries(whole),
    'items(map)': (map: CelMap, runtime: Runtime) => listOf(map.keys(), map.size, runtime),
    'entries(map)': (map: CelMap, runtime: Runtime) => listOf(map, map.size, runtime),
    'indexOf(list,any)': (list: List, value: Value, { budget }: Runtime) =>
      BigInt(list.findIndex((item) => equal(item, value, budget))),
    'lastIndexOf(list,any)': (list: List, value: Value, { budget }: Runtime) =>
      BigInt(list.findLastIndex((item) => equal(item, value, budget))),
    'slice(list,int,int)': (list: List, start: bigint, end: bigint, { budget }: Runtime) => {
      budget.spend(list.length);
      return start < 0 || start > end || end > list.length ? fail() : list.slice(Number(start), Number(end));
    },
    'first(list)': (list: List, { optional }: Runtime) => optional(list[0]),
    'last(list)': (list: List, { optional }: Runtime) => optional(list.at(-1)),
    'lists.range(int)': (length: bigint, { budget }: Runtime) => {
      budget.spend(Math.max(Number(length), 0) * STEPS_PER_ITEM * 4);
      return Array.from({ length: Number(length) }, (_, index) => BigInt(index));
    },
    'sets.contains(list,list)': containsAll,
    'sets.equivalent(list,list)': (a: List, b: List, runtime: Runtime) =>
      containsAll(a, b, runtime) && containsAll(b, a, runtime),
    'sets.intersects(list,list)': (a: List, b: List, { budget }: Runtime) =>
      b.length > 0 && a.some((item) => includes(b, item, budget)),
  };
}

function listOf(items: Iterable<Value>, count: number, { budget }: Runtime): List {
  budget.spend(count * STEPS_PER_ITEM);
  return [...items];
}

function sorted(list: List, { budget }: Runtime): List {
  budget.spend(list.length * Math.log2(list.length + 1));
  return list.toSorted((a, b) => compare(a, b, budget));
}

function containsAll(list: List, wanted: List, { budget }: Runtime): boolean {
  return wanted.every((item) => includes(list, item, budget));
}

function sum(list: List, runtime: Runtime): Value {
  if (list.length === 0) return list.zero ?? runtime.guess(0n, "the type of an empty list's sum");
  if (list.every((item) => typeof item === 'bigint')) return list.reduce((a, b) => int64(a + b), 0n);
  if (list.every((item) => typeof item === 'number')) return list.reduce((a, b) => a + b, 0);
  if (list.some((item) => typeNameOf(item) !== 'duration')) throw lacks('a sum of such values');
  return (list as Opaque<bigint>[]).reduce((a, b) => duration(a.content + b.content));
}
