import type { Json } from '../manifest/json.js';

/** Bits, so that one field can allow several types. */
export const TYPES = { object: 1, array: 2, string: 4, boolean: 8, integer: 16, number: 32 } as const;

export function typeOf(value: NonNullable<Json>): number {
  if (typeof value === 'string') return TYPES.string;
  if (typeof value === 'object') return Array.isArray(value) ? TYPES.array : TYPES.object;
  if (typeof value === 'boolean') return TYPES.boolean;
  // Past 64 bits Go reads a float.
  return Number.isInteger(value) && Math.abs(value) <= 2 ** 63 ? TYPES.integer : TYPES.number;
}
