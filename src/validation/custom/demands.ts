// What a CRD's enums, bounds, patterns and formats demand of one value.
import { STEPS_PER_ERROR } from '../../cel/budget.js';
import { codePointsIn } from '../../cel/operators.js';
import { matches } from '../../cel/pattern.js';
import { isObject, valueAt, type Json } from '../../manifest/json.js';
import { shorten } from '../../manifest/path.js';
import type { Constraints } from '../../schema/constraints.js';
import { formatNamed } from './formats.js';
import { compiledFor, type Validation } from './validation.js';

export const MAX_SHOWN_LENGTH = 120;

/** The first demand that a stored value does not meet. It completes "it must". */
export function unmetDemand(
  value: Json,
  constraints: Constraints,
  validation: Validation,
): string | undefined {
  const { enum: options } = constraints;
  if (options !== undefined && !isAmong(options, value, validation)) {
    validation.budget.spend(STEPS_PER_ERROR);
    return value === null ? 'not be null' : `be one of ${listed(options)}`;
  }
  if (Array.isArray(value))
    return countDemand(value.length, constraints.minItems, constraints.maxItems, 'item');
  if (isObject(value)) {
    const { minProperties, maxProperties } = constraints;
    if (minProperties === undefined && maxProperties === undefined) return undefined;
    const count = Object.keys(value).length;
    validation.budget.charge(count * 4);
    return countDemand(count, minProperties, maxProperties, 'field');
  }
  if (typeof value === 'number') return numberDemand(value, constraints);
  return typeof value === 'string' ? stringDemand(value, constraints, validation) : undefined;
}

export function listed(options: readonly Json[]): string {
  const shown = options.slice(0, MAX_SHOWN_LENGTH / 3).map((option) => {
    if (typeof option === 'string') return `"${shorten(option, MAX_SHOWN_LENGTH)}"`;
    return typeof option === 'object' && option !== null ? '...' : String(option);
  });
  return shorten(shown.join(', '), MAX_SHOWN_LENGTH);
}

export function countDemand(count: number, least = 0, most = Infinity, noun: string): string | undefined {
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

function numberDemand(value: number, constraints: Constraints): string | undefined {
  const {
    minimum = -Infinity,
    maximum = Infinity,
    exclusiveMinimum,
    exclusiveMaximum,
    multipleOf,
  } = constraints;
  // For a whole number the server cuts the fraction off each bound.
  const bounds = (bound: number): number[] =>
    Number.isInteger(value) ? [bound, Math.trunc(bound)] : [bound];
  const [least, most] = [Math.min(...bounds(minimum)), Math.max(...bounds(maximum))];
  // Past this the written digits are lost, and the value may lie on either side of its bound.
  const isExact = Math.abs(value) <= Number.MAX_SAFE_INTEGER;
  if (exclusiveMinimum && isExact && value <= least) return `be more than ${minimum}`;
  if (exclusiveMaximum && isExact && value >= most) return `be less than ${maximum}`;
  if (value < least) return `be at least ${minimum}`;
  if (value > most) return `be at most ${maximum}`;
  if (multipleOf === undefined || !isExact) return undefined;
  return isMultiple(value, multipleOf) ? undefined : `be a multiple of ${multipleOf}`;
}

function isMultiple(value: number, factor: number): boolean {
  if (Number.isInteger(value) && value % Math.trunc(factor) === 0) return true;
  if (Number.isInteger(value) && Number.isInteger(factor)) return false;
  // With fractions the server allows a rounding error, and this allows more.
  const times = value / factor;
  return Math.abs(times - Math.round(times)) <= 1e-6 * Math.max(Math.abs(times), 1);
}

function stringDemand(value: string, constraints: Constraints, validation: Validation): string | undefined {
  const { budget } = validation;
  const { minLength, maxLength, pattern: source, format } = constraints;
  if (minLength !== undefined || maxLength !== undefined) {
    budget.spend(1 + value.length / 4);
    const demand = countDemand(codePointsIn(value), minLength, maxLength, 'character');
    if (demand !== undefined) return demand;
  }
  if (source !== undefined) {
    const { patterns } = compiledFor(validation);
    const pattern = patterns.get(source) ?? { source };
    patterns.set(source, pattern);
    if (!matches(pattern, value, budget)) return `match ${shorten(source, MAX_SHOWN_LENGTH)}`;
  }
  const syntax = format === undefined ? undefined : formatNamed(format);
  if (syntax === undefined) return undefined;
  budget.spend(50 + value.length);
  return syntax.accepts(value) ? undefined : syntax.demand;
}
