// Quantities in CEL.
import { fail, lacks, Opaque, type Functions } from '../../cel/values.js';
import { isQuantity, NANOS_IN_ONE, parseQuantity } from '../syntax/quantity.js';

/** Its identity is its billionths. The scale of a sum is not known: in Go it depends on how the sum came about. */
type Amount = Opaque<{ nanos: bigint; scale?: number }>;

export const QUANTITIES: Functions = {
  'isQuantity(string)': isQuantity,
  'quantity(string)': parse,
  'sign(quantity)': ({ content }: Amount) => signOf(content.nanos),
  'compareTo(quantity,quantity)': (a: Amount, b: Amount) => signOf(a.content.nanos - b.content.nanos),
  'isLessThan(quantity,quantity)': (a: Amount, b: Amount) => a.content.nanos < b.content.nanos,
  'isGreaterThan(quantity,quantity)': (a: Amount, b: Amount) => a.content.nanos > b.content.nanos,
  'add(quantity,quantity)': (a: Amount, b: Amount) => amount(a.content.nanos + b.content.nanos),
  'sub(quantity,quantity)': (a: Amount, b: Amount) => amount(a.content.nanos - b.content.nanos),
  'add(quantity,int)': (a: Amount, b: bigint) => amount(a.content.nanos + b * NANOS_IN_ONE),
  'sub(quantity,int)': (a: Amount, b: bigint) => amount(a.content.nanos - b * NANOS_IN_ONE),
  'asApproximateFloat(quantity)': approximate,
  'isInteger(quantity)': isInteger,
  'asInteger(quantity)': (value: Amount) => (isInteger(value) ? value.content.nanos / NANOS_IN_ONE : fail()),
};

function amount(nanos: bigint, scale?: number): Amount {
  return new Opaque('quantity', { nanos, scale }, nanos);
}

function parse(text: string): Amount {
  if (!isQuantity(text)) fail();
  const parsed = parseQuantity(text);
  if (parsed === undefined) throw lacks('such a quantity');
  return amount(parsed.nanos, parsed.scale);
}

function signOf(value: bigint): bigint {
  return value < 0 ? -1n : BigInt(value > 0);
}

// Go multiplies two floats, so 700m comes out a little above 0.7.
function approximate({ content: { nanos, scale } }: Amount): number {
  if (scale === undefined) throw lacks('asApproximateFloat() of a sum');
  const power = Number(`1e${Math.abs(scale)}`);
  return Number(nanos / 10n ** BigInt(scale + 9)) * (scale < 0 ? 1 / power : power);
}

function isInteger({ content: { nanos, scale } }: Amount): boolean {
  const whole = nanos / NANOS_IN_ONE;
  if (nanos % NANOS_IN_ONE !== 0n || BigInt.asIntN(64, whole) !== whole) return false;
  if (scale === undefined) throw lacks('isInteger() of a sum');
  return scale >= 0;
}
