// Quantities in CEL.
import { fail, lacks, Opaque, type Functions } from '../../cel/values.js';

const NANO = 10n ** 9n;
const MAX_INT64 = 2n ** 63n - 1n;

interface Amount {
  nanos: bigint;
  /** Go holds it as an integer. For other whole numbers that depends on how they came about. */
  isInteger: boolean;
}

type Quantity = Opaque<Amount>;

export const QUANTITIES: Functions = {
  'isQuantity(string)': (text: string) => parse(text) !== undefined,
  'quantity(string)': (text: string) => parse(text) ?? fail(),
  'sign(quantity)': ({ content }: Quantity) => signOf(content.nanos),
  'compareTo(quantity,quantity)': (a: Quantity, b: Quantity) => signOf(a.content.nanos - b.content.nanos),
  'isLessThan(quantity,quantity)': (a: Quantity, b: Quantity) => a.content.nanos < b.content.nanos,
  'isGreaterThan(quantity,quantity)': (a: Quantity, b: Quantity) => a.content.nanos > b.content.nanos,
  'add(quantity,quantity)': (a: Quantity, b: Quantity) => quantity(a.content.nanos + b.content.nanos),
  'sub(quantity,quantity)': (a: Quantity, b: Quantity) => quantity(a.content.nanos - b.content.nanos),
  'add(quantity,int)': (a: Quantity, b: bigint) => quantity(a.content.nanos + b * NANO),
  'sub(quantity,int)': (a: Quantity, b: bigint) => quantity(a.content.nanos - b * NANO),
  'asApproximateFloat(quantity)': ({ content }: Quantity) => Number(`${content.nanos}e-9`),
  'isInteger(quantity)': isInteger,
  'asInteger(quantity)': (value: Quantity) => (isInteger(value) ? value.content.nanos / NANO : fail()),
};

function quantity(nanos: bigint, isInteger = false): Quantity {
  return new Opaque('quantity', { nanos, isInteger }, nanos);
}

function signOf(value: bigint): bigint {
  return value < 0 ? -1n : BigInt(value > 0);
}

function isInteger({ content }: Quantity): boolean {
  if (!content.isInteger && content.nanos % NANO === 0n) throw lacks('isInteger() of such a quantity');
  return content.isInteger;
}

function parse(text: string): Quantity | undefined {
  const parts = /^([-+]?)(\d*)(?:\.(\d*))?(?:([KMGTPE])i|([numkMGTPE])|[eE]([-+]?\d+))?$/.exec(text);
  if (parts === null || text === '') return undefined;
  const [, sign, whole = '', fraction = '', binary, decimal = ' ', exponent] = parts;
  const scale = Number(exponent ?? 3 * 'num kMGTPE'.indexOf(decimal) - 9) + 9 - fraction.length;
  if (text.length > 50 || Math.abs(scale) > 50) throw lacks('such a quantity');
  const digits =
    BigInt(whole + fraction) << BigInt(binary === undefined ? 0 : 10 * ' KMGTPE'.indexOf(binary));
  const unit = 10n ** BigInt(Math.abs(scale));
  let nanos = scale < 0 ? (digits + unit - 1n) / unit : digits * unit;
  if (binary !== undefined && nanos > MAX_INT64 * NANO) nanos = MAX_INT64 * NANO;
  return quantity(sign === '-' ? -nanos : nanos, fraction === '' && scale >= 9 && nanos < 10n ** 20n);
}
