import type { Optional } from '@marcbachmann/cel-js';
import { NotRunError, type Budget } from './budget.js';

/** A value of a type that only its own functions look into, such as a duration or a URL. */
export class Opaque<Content = unknown> {
  constructor(
    readonly type: string,
    readonly content: Content,
    /** What equality goes by, and order if it is a number. Absent where neither is known. */
    readonly identity?: string | bigint,
  ) {}
}

/** An int is a bigint and a double is a number. */
export type Value =
  null | boolean | bigint | number | string | Uint8Array | List | CelMap | Opaque | Optional;

export type CelMap = Map<Value, Value>;

export interface List extends Array<Value> {
  /** For a set or a keyed list, whose order means nothing: the fields that identify an entry. */
  identifiedBy?: readonly string[];
  /** The sum of none of its items, where a schema gives their type. */
  zero?: Value;
}

/** An evaluation that fails in the API server too, which then refuses the object. */
export class Failure extends Error {}

export interface Runtime {
  budget: Budget;
  optional: (value: Value | undefined) => Optional;
  /** Goes on with a likely value. If the rule then does not hold, it was not run, for lack of `what`. */
  guess: (value: Value, what: string) => Value;
}

/**
 * By signature, such as `split(string,string)`, with the receiver first. A handler gets the
 * runtime after its arguments.
 */
export type Functions = Record<string, (...args: never[]) => Value>;

export function fail(): never {
  throw new Failure();
}

export function typeNameOf(value: Value): string {
  if (typeof value === 'string') return 'string';
  if (typeof value === 'bigint') return 'int';
  if (typeof value === 'boolean') return 'bool';
  if (typeof value === 'number') return 'double';
  if (value === null) return 'null';
  if (Array.isArray(value)) return 'list';
  if (value instanceof Map) return 'map';
  if (value instanceof Opaque) return value.type;
  if (value instanceof Uint8Array) return 'bytes';
  return 'hasValue' in value ? 'optional' : 'type';
}

export function isOptional(value: Value): value is Optional<Value> {
  return typeNameOf(value) === 'optional';
}

export function equal(a: Value, b: Value, budget: Budget): boolean {
  budget.spend(typeof a === 'string' ? 1 + a.length / 256 : 1);
  if (typeof a !== 'object' && typeof b !== 'object') return isNumber(a) && isNumber(b) ? a == b : a === b;
  if (a instanceof Opaque || b instanceof Opaque) return identityOf(a) === identityOf(b);
  if (Array.isArray(a) && Array.isArray(b)) return a.length === b.length && sameItems(a, b, budget);
  if (a instanceof Map && b instanceof Map) return a.size === b.size && sameFields(a, b, budget);
  if (a instanceof Uint8Array && b instanceof Uint8Array) return compare(a, b, budget) === 0;
  if (isOptional(a) && isOptional(b) && a.hasValue() && b.hasValue())
    return equal(a.value(), b.value(), budget);
  return a === b;
}

export function includes(list: readonly Value[], value: Value, budget: Budget): boolean {
  return list.some((item) => equal(item, value, budget));
}

/** Negative, zero or positive. */
export function compare(a: Value, b: Value, budget: Budget): number {
  if (typeof a === 'string' && typeof b === 'string') return compare(Buffer.from(a), Buffer.from(b), budget);
  if (a instanceof Uint8Array && b instanceof Uint8Array) {
    budget.spend(5 + (a.length + b.length) / 32);
    return Buffer.compare(a, b);
  }
  const [left, right] = [rankOf(a), rankOf(b)];
  if (left !== undefined && right !== undefined) return left < right ? -1 : Number(left > right);
  throw mismatch([a, b], 'an order');
}

/**
 * For arguments that fit no overload. The API server has checked a rule's types, so only an int-or-string can cause
 * that there. Any other mismatch is a gap in fieldgate.
 */
export function mismatch(args: readonly Value[], what: string): Error {
  const isIntOrString = args.every((arg) => ['int', 'string', 'regex'].includes(typeNameOf(arg)));
  return isIntOrString ? new Failure() : lacks(`${what} of ${args.map(typeNameOf).join(' and ')}`);
}

export function lacks(what: string): NotRunError {
  return new NotRunError(`fieldgate lacks ${what}`);
}

function isNumber(value: Value): value is bigint | number {
  return typeof value === 'bigint' || typeof value === 'number';
}

function rankOf(value: Value): bigint | number | undefined {
  if (value instanceof Opaque) return typeof value.identity === 'bigint' ? value.identity : undefined;
  if (typeof value === 'boolean') return Number(value);
  return isNumber(value) && !Number.isNaN(value) ? value : undefined;
}

function identityOf(value: Value): unknown {
  if (!(value instanceof Opaque)) return undefined;
  if (value.identity === undefined) throw lacks(`equality of ${value.type}`);
  return value.identity;
}

function sameItems(a: List, b: List, budget: Budget): boolean {
  if (a.identifiedBy === undefined) return a.every((item, index) => equal(item, b[index] as Value, budget));
  return b.every((item) => includes(a, item, budget));
}

function sameFields(a: CelMap, b: CelMap, budget: Budget): boolean {
  for (const [key, value] of a) {
    const other = b.get(key);
    if (other === undefined || !equal(value, other, budget)) return false;
  }
  return true;
}
