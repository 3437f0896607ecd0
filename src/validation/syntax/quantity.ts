import type { Json } from '../../manifest/json.js';
import type { Cure } from '../refusal.js';
import { text, type Syntax } from './syntax.js';

// The server's parser also takes a sign, a point or a suffix with no digit.
const QUANTITY = /^(?!$)([-+]?)(\d*)(?:\.(\d*))?(?:([KMGTPE])i|([numkMGTPE])|[eE]([-+]?\d+))?$/;
const MAX_DIGITS = 50;

export const NANOS_IN_ONE = 10n ** 9n;
const MAX_BINARY = (2n ** 63n - 1n) * NANOS_IN_ONE;

/** An exact amount. The server rounds what is finer than a billionth away from zero. */
export interface Quantity {
  nanos: bigint;
  /** Go holds it as a whole number times ten to this power, which shows in its conversions. */
  scale: number;
}

export const isQuantity = (written: string): boolean => QUANTITY.test(written);

/** Gives nothing for what is no quantity, and for one with too many digits to be worth the time. */
export function parseQuantity(written: string): Quantity | undefined {
  const parts = written.length > MAX_DIGITS ? null : QUANTITY.exec(written);
  if (parts === null) return undefined;
  const [, sign, whole = '', fraction = '', binary, decimal = ' ', exponent] = parts;
  const scale = Number(exponent ?? 3 * 'num kMGTPE'.indexOf(decimal) - 9) - fraction.length;
  if (Math.abs(scale) > MAX_DIGITS) return undefined;
  const power = binary === undefined ? 0 : ' KMGTPE'.indexOf(binary);
  const digits = BigInt(whole + fraction) << BigInt(10 * power);
  const unit = 10n ** BigInt(Math.abs(scale + 9));
  let nanos = scale < -9 ? dividedUp(digits, unit) : digits * unit;
  if (power > 0 && nanos > MAX_BINARY) nanos = MAX_BINARY;

  // Go keeps the written scale only where it is sure that the digits fit in 64 bits.
  const length = (whole.replace(/^0+/, '').length || 1) + fraction.length;
  const fits = power > 0 ? fraction === '' && length + 3 * power < 15 : length <= 18 && scale >= -9;
  return { nanos: sign === '-' ? -nanos : nanos, scale: fits ? scale : -9 };
}

/** Rounds away from zero. */
export function dividedUp(amount: bigint, unit: bigint): bigint {
  return (amount < 0 ? amount - unit + 1n : amount + unit - 1n) / unit;
}

// The server trims spaces, but sees a line break or tab as JSON's escape.
const trimmed = (written: string): string => (/[\n\r\t]/.test(written) ? written : written.trim());

/** The amount of 1, in the unit of `amountOf`. */
export const ONE = 1000n;

/** In thousandths, to which the server rounds resources up. Gives nothing where the amount is not known. */
export function amountOf(value: Json | undefined): bigint | undefined {
  // A larger number has lost its last digits.
  const isExact = typeof value === 'number' && Math.abs(value) <= Number.MAX_SAFE_INTEGER;
  const parsed = isExact || typeof value === 'string' ? parseQuantity(trimmed(String(value))) : undefined;
  return parsed && dividedUp(parsed.nanos, NANOS_IN_ONE / ONE);
}

/** False if either is not known. */
export function exceeds(amount: bigint | number | undefined, bound: bigint | number | undefined): boolean {
  return amount !== undefined && bound !== undefined && amount > bound;
}

function likelySuffix(value: string): Cure | undefined {
  const prefix = /^[\d.]+ ?([kmgtp])(?:i?b|i)?$/i.exec(value)?.[1];
  if (prefix === undefined) return undefined;
  return { type: 'write', text: /\d ?m$/.test(value) ? 'm' : `${prefix.toUpperCase()}i` };
}

export const quantity = text(
  'be a quantity, such as "500m", "2" or "128Mi"',
  (value) => isQuantity(trimmed(value)),
  likelySuffix,
);

export const nonNegativeQuantity: Syntax = {
  demand: 'not be negative',
  accepts: (value) => !exceeds(0n, amountOf(value)),
};

export const positiveQuantity: Syntax = {
  demand: 'be more than zero',
  accepts: (value) => !exceeds(1n, amountOf(value)),
};
