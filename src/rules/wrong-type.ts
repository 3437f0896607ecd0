// A value of a type that the API server refuses, such as `value: 8080` where a string is wanted.
import type { Json } from '../manifest/json.js';
import type { Schema } from '../schema/schema.js';
import { typeOf, TYPES } from '../schema/types.js';
import type { Hint } from './hints/hint.js';
import type { Rule } from './rule.js';

export const wrongType: Rule = {
  id: 'wrong-type',
  level: 'error',
  summary: 'A value of a type that the API server refuses',
  onMismatch(report, { kind }, path, value, schema) {
    // Go decodes a null item as an empty one.
    if (value === null && kind.source !== 'crd') return;
    const hint = hintFor(value, schema);
    report({
      path: [...path],
      fault: { type: 'mistyped', expected: schema.types, found: value === null ? null : typeOf(value) },
      fate: kind.source === 'crd' ? 'refused' : 'undecodable',
      hint: () => hint,
    });
  },
};

function hintFor(value: Json, { types, items }: Schema): Hint | undefined {
  if (value === null) return { type: 'remove-item' };
  if (types & TYPES.string) return typeof value === 'object' ? undefined : { type: 'quote' };
  if (items !== undefined && items.types & typeOf(value)) return { type: 'make-list' };
  if (typeof value !== 'string') return undefined;
  const readsAsNumber = types & TYPES.integer && /^-?\d+$/.test(value);
  const readsAsBoolean = types & TYPES.boolean && /^(true|false)$/i.test(value);
  return readsAsNumber || readsAsBoolean ? { type: 'unquote' } : undefined;
}
