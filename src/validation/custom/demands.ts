// What a CRD's enums, bounds, patterns and formats demand of one value.
import { STEPS_PER_ERROR } from '../../cel/budget.js';
import { codePointsIn } from '../../cel/operators.js';
import { matches } from '../../cel/pattern.js';
import { hasLostDigits, isObject, valueAt, type Json } from '../../manifest/json.js';
import { shorten } from '../../manifest/path.js';
import type { Constraints } from '../../schema/constraints.js';
import { int32 } from '../syntax/syntax.js';
import { formatNamed } from './formats.js';
import { compiledFor, type Validation } from './validation.js';

export const MAX_SHOWN_LENGTH = 120;
/** The first minor version that holds an integer to `format: int32`. */
const INT32_SINCE = 36;

/** The third answer of a check: the server may accept the value, and may refuse it. */
export const UNKNOWN = Symbol('unknown');

/** A demand that is not met, which completes "it must". Undefined where all are met. */
type Unmet = string | typeof UNKNOWN | undefined;

/** The first demand that a stored value does not meet. */
export function unmetDemand(value: Json, constraints: Constraints, validation: Validation): Unmet {
  const { enum: options } = constraints;
  if (options === undefined) return unmetByType(value, constraints, validation);
  if (isAmong(options, value, validation))
    return unmetByType(value, constraints, validation) ?? (hasLostDigits(value) ? UNKNOWN : undefined);
  validation.budget.spend(STEPS_PER_ERROR);
  return value === null ? 'not be null' : `be one of ${listed(options)}`;
}

function unmetByType(value: Json, constraints: Constraints, validation: Validation): Unmet {
  if (Array.isArray(value))
    return countDemand(value.length, constraints.minItems, constraints.maxItems, 'item');
  if (isObject(value)) {
    const { minProperties, maxProperties } = constraints;
    if (minProperties === undefined && maxProperties === undefined) return undefined;
    const count = Object.keys(value).length;
    validation.budget.charge(count * 4);
    return countDemand(count, minProperties, maxProperties, 'field');
  }
  if (typeof value === 'number') return numberDemand(value, constraints, validation);
  return typeof value === 'string' ? stringDemand(value, constraints, validation) : undefined;
}

export function listed(options: readonly Json[]): string {
  const shown = options.slice(0, MAX_SHOWN_LENGTH / 3).map((option) => {
    if (typeof option === 'string') return `"${shorten(option, MAX_SHOWN_LENGTH)}"`;
    return typeof option === 'object' && option !== null ? '...' : String(option);
  });
  return shorten(shown.join(', '), MAX_SHOWN_LENGTH);
}

function countDemand(count: number, least = 0, most = Infinity, noun: string): string | undefined {
  if (count >= least && count <= most) return undefined;
  const [side, bound] = count < least ? ['least', least] : ['most', most];
  return `have at ${side} ${bound} ${noun}${bound === 1 ? '' : 's'}`;
}

// Go converts the value to the type of each option, so a fraction is cut off, and no null is ever found.
function isAmong(options: readonly Json[], value: Json, validation: Validation): boolean {
  if (typeof value === 'object')
    return value !== null && options.some((option) => isSame(option, value, validation));
  validation.budget.spend(1 + options.length * (typeof value === 'string' ? 0.2 + value.length / 500 : 0.2));
  return options.includes(value) || (typeof value === 'number' && options.includes(Math.trunc(value)));
}

function isSame(option: Json | undefined, value: Json | undefined, validation: Validation): boolean {
  validation.budget.spend(1);
  if (typeof option !== 'object' || typeof value !== 'object' || option === null || value === null)
    return option === value;
  const [keys, others] = [Object.keys(option), Object.keys(value)];
  validation.budget.spend(4 * (keys.length + others.length));
  if (Array.isArray(option) !== Array.isArray(value) || keys.length !== others.length) return false;
  return keys.every((key) => isSame(valueAt(option, key), valueAt(value, key), validation));
}

/** For a demand that older servers do not make. */
function unmetSince(since: number | undefined, demand: string, { minor }: Validation): Unmet {
  if (since === undefined || minor >= since) return demand;
  return Number.isNaN(minor) ? UNKNOWN : undefined;
}

function numberDemand(value: number, constraints: Constraints, validation: Validation): Unmet {
  const { minimum, maximum, exclusiveMinimum, exclusiveMaximum, multipleOf } = constraints;
  const reachesLeast = minimum === undefined || liesBeyond(value, minimum, exclusiveMinimum);
  if (reachesLeast === false) return `be ${exclusiveMinimum ? 'more than' : 'at least'} ${minimum}`;
  const keepsMost = maximum === undefined || liesBeyond(-value, -maximum, exclusiveMaximum);
  if (keepsMost === false) return `be ${exclusiveMaximum ? 'less than' : 'at most'} ${maximum}`;
  const divides = multipleOf === undefined || isMultiple(value, multipleOf);
  if (divides === false) return `be a multiple of ${multipleOf}`;
  if (!reachesLeast || !keepsMost || !divides) return UNKNOWN;
  const overflows = constraints.isInt32 && !int32.accepts(value);
  return overflows ? unmetSince(INT32_SINCE, int32.demand, validation) : undefined;
}

/** Undefined where that is not known. */
function liesBeyond(value: number, bound: number, isExclusive = false): boolean | undefined {
  if (value === bound && hasLostDigits(value)) return undefined;
  const isBeyond = (limit: number): boolean => (isExclusive ? value > limit : value >= limit);
  // If the server reads the value as an integer, it cuts the fraction off the bound.
  return Number.isInteger(value) && isBeyond(bound) !== isBeyond(Math.trunc(bound))
    ? undefined
    : isBeyond(bound);
}

/** Undefined where that is not known. */
function isMultiple(value: number, factor: number): boolean | undefined {
  if (hasLostDigits(value)) return undefined;
  const isWhole = Number.isInteger(value);
  if (isWhole && Number.isInteger(factor)) return value % factor === 0;
  if (isWhole && value % Math.trunc(factor) === 0) return undefined;
  const times = factor < 1 ? (1 / factor) * value : value / factor;
  if (!isWhole && Number.isSafeInteger(times)) return true;
  // The rounding error that the server allows differs between its versions, and is less than this.
  return Math.abs(times - Math.round(times)) <= 1e-8 * Math.max(Math.abs(times), 1) ? undefined : false;
}

function stringDemand(value: string, constraints: Constraints, validation: Validation): Unmet {
  const { budget } = validation;
  const { minLength, maxLength, pattern: source, format } = constraints;
  if (minLength !== undefined || maxLength !== undefined) {
    budget.spend(1 + value.length / 4);
    const demand = countDemand(codePointsIn(value), minLength, maxLength, 'character');
    if (demand !== undefined) return demand;
  }
  if (source !== undefined) {
    const { patterns } = compiledFor(validation);
    const pattern = patterns.getOrInsert(source, { source });
    if (!matches(pattern, value, budget)) return `match ${shorten(source, MAX_SHOWN_LENGTH)}`;
  }
  const syntax = format === undefined ? undefined : formatNamed(format);
  if (syntax === undefined) return undefined;
  budget.spend(50 + value.length);
  if (!syntax.accepts(value)) return unmetSince(syntax.since, syntax.demand, validation);
  return syntax.unknown?.test(value) ? UNKNOWN : undefined;
}
