// The library's own operators cannot be charged for, and know nothing of Kubernetes' sets and keyed lists.
import { isUtf8 } from 'node:buffer';
import {
  compare,
  equal,
  fail,
  includes,
  isOptional,
  lacks,
  type CelMap,
  type Functions,
  type List,
  type Runtime,
  type Value,
} from './values.js';

export function int64(value: bigint): bigint {
  return BigInt.asIntN(64, value) === value ? value : fail();
}

export const OPERATORS: Functions = {
  '==(any,any)': (a: Value, b: Value, { budget }: Runtime) => equal(a, b, budget),
  '!=(any,any)': (a: Value, b: Value, { budget }: Runtime) => !equal(a, b, budget),
  '<(any,any)': (a: Value, b: Value, { budget }: Runtime) => compare(a, b, budget) < 0,
  '<=(any,any)': (a: Value, b: Value, { budget }: Runtime) => compare(a, b, budget) <= 0,
  '>(any,any)': (a: Value, b: Value, { budget }: Runtime) => compare(a, b, budget) > 0,
  '>=(any,any)': (a: Value, b: Value, { budget }: Runtime) => compare(a, b, budget) >= 0,
  'in(any,list)': (item: Value, list: List, { budget }: Runtime) => includes(list, item, budget),
  'in(any,map)': (key: Value, map: CelMap) => map.has(key),
  '+(int,int)': (a: bigint, b: bigint) => int64(a + b),
  '+(double,double)': (a: number, b: number) => a + b,
  '+(string,string)': (a: string, b: string) => a + b,
  '+(bytes,bytes)': (a: Uint8Array, b: Uint8Array) => Buffer.concat([a, b]),
  '+(list,list)': concatenate,
  '-(int,int)': (a: bigint, b: bigint) => int64(a - b),
  '-(double,double)': (a: number, b: number) => a - b,
  'has(any,string)': has,
  // Charges for the argument of one of the library's functions.
  'read(any)': (value: Value) => value,
  'size(string)': (text: string) => BigInt(codePointsIn(text)),
  'size(bytes)': (bytes: Uint8Array) => BigInt(bytes.length),
  'size(list)': (list: List) => BigInt(list.length),
  'size(map)': (map: CelMap) => BigInt(map.size),
  'int(int)': (value: bigint) => value,
  'int(double)': (value: number) => (Math.abs(value) < 2 ** 63 ? BigInt(Math.trunc(value)) : fail()),
  'int(string)': (text: string) => (/^[-+]?0*\d{1,19}$/.test(text) ? int64(BigInt(text)) : fail()),
  'double(int)': (value: bigint) => Number(value),
  'double(double)': (value: number) => value,
  'double(string)': parseDouble,
  'bool(bool)': (value: boolean) => value,
  'bool(string)': (text: string) =>
    /^(1|t|T|true|True|TRUE)$/.test(text) || (/^(0|f|F|false|False|FALSE)$/.test(text) ? false : fail()),
  'string(string)': (text: string) => text,
  'string(int)': (value: bigint) => String(value),
  'string(bool)': (value: boolean) => String(value),
  'string(bytes)': (bytes: Uint8Array) => (isUtf8(bytes) ? Buffer.from(bytes).toString() : fail()),
  'string(double)': (value: number) => {
    // Outside this range Go's spelling depends on its version.
    if (value !== 0 && !(Math.abs(value) >= 1e-4 && Math.abs(value) < 1e6)) throw lacks('exponents as text');
    return Object.is(value, -0) ? '-0' : String(value);
  },
};

export function codePointsIn(text: string): number {
  return text.length - (text.match(/[\u{10000}-\u{10ffff}]/gu)?.length ?? 0);
}

/** As Go's strconv.ParseFloat, which takes an underscore between two digits. */
function parseDouble(text: string): number {
  if (/^[-+]?(inf|nan|0x.*p)/i.test(text)) throw lacks('such a number');
  const digits = text.replace(/(?<=\d)_(?=\d)/g, '');
  const value = /^[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i.test(digits) ? Number(digits) : NaN;
  return Number.isFinite(value) ? value : fail();
}

function has(owner: Value, field: string): boolean {
  if (isOptional(owner)) return owner.hasValue() && has(owner.value(), field);
  if (!(owner instanceof Map)) throw lacks('has() of what is no map');
  return owner.has(field);
}

// A set gains only what it lacks, and a keyed list has its entries replaced.
function concatenate(a: List, b: List, { budget }: Runtime): List {
  budget.spend(2 * (a.length + b.length));
  const { identifiedBy } = a;
  if (identifiedBy === undefined) return [...a, ...b];
  const identify = (entry: Value): Value =>
    entry instanceof Map && identifiedBy.length > 0
      ? identifiedBy.map((key) => entry.get(key) ?? null)
      : entry;
  const merged: List = Object.assign([...a], { identifiedBy });
  for (const entry of b) {
    const index = merged.findIndex((other) => equal(identify(other), identify(entry), budget));
    merged[index < 0 ? merged.length : index] = entry;
  }
  return merged;
}
