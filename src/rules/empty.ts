import type { Json } from '../manifest/json.js';
import { MAX_DEPTH } from '../manifest/limits.js';

/** What a Go struct emits for a field that nobody set: a zero value, or a struct of them. */
export function isEmpty(value: Json | undefined, depth = 0): boolean {
  if (typeof value !== 'object' || value === null) return !value;
  if (Array.isArray(value)) return value.length === 0;
  return depth < MAX_DEPTH && Object.values(value).every((child) => isEmpty(child, depth + 1));
}
