import type { Json } from '../../manifest/json.js';
import type { Cure } from '../refusal.js';
import { text, type Syntax } from './syntax.js';

// The server's parser also takes a sign, a point or a suffix with no digit.
const QUANTITY = /^([+-]?\d*(?:\.\d*)?)(?:([numkMGTPE])|([KMGTPE])i|[eE]([+-]?\d+))?$/;

/** A close enough number to compare, or nothing for what is no quantity. */
export function amountOf(value: Json | undefined): number | undefined {
  if (typeof value === 'number') return value;
  // The server trims spaces, but sees a line break or tab as JSON's escape.
  const isText = typeof value === 'string' && /^[^\n\r\t]+$/.test(value) && value.trim() !== '';
  const parts = isText ? QUANTITY.exec(value.trim()) : null;
  if (parts === null) return undefined;
  const [, digits, decimal, binary, exponent = 0] = parts;
  const number = Number(digits) || 0;
  if (number === 0) return 0;
  if (binary !== undefined) return Math.min(number * 1024 ** ('KMGTPE'.indexOf(binary) + 1), 2 ** 63);
  return number * 10 ** (decimal === undefined ? Number(exponent) : 3 * ('num kMGTPE'.indexOf(decimal) - 3));
}

/** The server rounds resources up to thousandths. A difference that floating point could make up is none. */
export function exceeds(amount: number | undefined, bound: number | undefined): boolean {
  if (amount === undefined || bound === undefined) return false;
  const thousandths = (number: number): number => Math.ceil(number * 1000 * (1 - 1e-13));
  return thousandths(amount) > thousandths(bound) * (1 + 1e-12);
}

function likelySuffix(value: string): Cure | undefined {
  const prefix = /^[\d.]+ ?([kmgtp])(?:i?b|i)?$/i.exec(value)?.[1];
  if (prefix === undefined) return undefined;
  return { type: 'write', text: /\d ?m$/.test(value) ? 'm' : `${prefix.toUpperCase()}i` };
}

export const quantity = text(
  'be a quantity, such as "500m", "2" or "128Mi"',
  (value) => amountOf(value) !== undefined,
  likelySuffix,
);

export const nonNegativeQuantity: Syntax = {
  demand: 'not be negative',
  accepts: (value) => (amountOf(value) ?? 0) >= 0,
};

export const positiveQuantity: Syntax = {
  demand: 'be more than zero',
  accepts: (value) => (amountOf(value) ?? 1) > 0,
};
