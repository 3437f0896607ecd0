// A value outside a CRD's enum, pattern or bounds.
import { createRequire } from 'node:module';
import type * as re2js from 're2js';
import type { Json, JsonObject } from '../manifest/json.js';
import { shorten } from '../manifest/path.js';
import type { Constraints } from '../schema/constraints.js';
import { childSchema, type Schema } from '../schema/schema.js';
import type { Rule } from './rule.js';

const MAX_SHOWN_LENGTH = 120;

export const invalidValue: Rule = {
  id: 'invalid-value',
  level: 'error',
  summary: "A value outside a CRD's enum, pattern or bounds",
  onValue(report, _, path, value, schema) {
    const { constraints } = schema;
    if (constraints === undefined || value === null) return;
    const demand = unmetDemand(value, schema, constraints);
    if (demand !== undefined)
      report({ path: [...path], fault: { type: 'invalid', demand }, fate: 'refused' });
  },
};

function unmetDemand(value: NonNullable<Json>, schema: Schema, constraints: Constraints): string | undefined {
  if (Array.isArray(value))
    return countDemand(value.length, constraints.minItems, constraints.maxItems, 'item');
  if (typeof value === 'object') {
    const count = storedFieldCount(value, schema);
    return countDemand(count, constraints.minProperties, constraints.maxProperties, 'field');
  }
  if (constraints.enum?.includes(value) === false) {
    const allowed = constraints.enum.slice(0, MAX_SHOWN_LENGTH).map((option) => JSON.stringify(option));
    return `be one of ${shorten(allowed.join(', '), MAX_SHOWN_LENGTH)}`;
  }
  if (typeof value === 'number') return numberDemand(value, constraints);
  return typeof value === 'string' ? stringDemand(value, schema, constraints) : undefined;
}

function countDemand(count: number, least = 0, most = Infinity, noun: string): string | undefined {
  if (count >= least && count <= most) return undefined;
  const [side, bound] = count < least ? ['least', least] : ['most', most];
  return `have at ${side} ${bound} ${noun}${bound === 1 ? '' : 's'}`;
}

// The server counts after it has pruned the object and filled in its defaults.
function storedFieldCount(object: JsonObject, schema: Schema): number {
  const kept = Object.keys(object).filter((key) => {
    const child = childSchema(schema, key);
    if (child === undefined) return schema.keepsUnknown;
    return object[key] !== null || child.nullable || child.default !== undefined;
  });
  const defaulted = [...(schema.properties ?? [])].filter(
    ([key, child]) => child.default !== undefined && !Object.hasOwn(object, key),
  );
  return kept.length + defaulted.length;
}

function numberDemand(value: number, constraints: Constraints): string | undefined {
  const {
    minimum = -Infinity,
    maximum = Infinity,
    exclusiveMinimum,
    exclusiveMaximum,
    multipleOf,
  } = constraints;
  if (exclusiveMinimum && value <= minimum) return `be more than ${minimum}`;
  if (exclusiveMaximum && value >= maximum) return `be less than ${maximum}`;
  if (value < minimum) return `be at least ${minimum}`;
  if (value > maximum) return `be at most ${maximum}`;
  // With fractions the server allows a rounding error, so only whole numbers are certain.
  const isCertain =
    multipleOf !== undefined && Number.isSafeInteger(multipleOf) && Number.isSafeInteger(value);
  return isCertain && value % multipleOf !== 0 ? `be a multiple of ${multipleOf}` : undefined;
}

function stringDemand(value: string, { pattern }: Schema, constraints: Constraints): string | undefined {
  const { minLength, maxLength } = constraints;
  const codePoints = value.length - (value.match(/[\u{10000}-\u{10ffff}]/gu)?.length ?? 0);
  const demand = countDemand(codePoints, minLength, maxLength, 'character');
  if (demand !== undefined || pattern === undefined) return demand;
  pattern.matches ??= compile(pattern.source);
  return pattern.matches(value) ? undefined : `match ${shorten(pattern.source, MAX_SHOWN_LENGTH)}`;
}

function compile(pattern: string): (text: string) => boolean {
  // Loaded on first use: most runs of the CLI meet no pattern.
  const { RE2JS, RE2JSException } = createRequire(import.meta.filename)('re2js') as typeof re2js;
  try {
    const compiled = RE2JS.compile(pattern);
    return (text) => compiled.test(text);
  } catch (error) {
    // The server refuses such a CRD itself. It says nothing about this value.
    if (error instanceof RE2JSException) return () => true;
    throw error;
  }
}
