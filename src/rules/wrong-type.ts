// A value of a type that the API server refuses, such as `value: 8080` where a string is wanted.
import type { Json } from '../manifest/json.js';
import { TYPES } from '../schema/compact.js';
import { typeOf, type Schema } from '../schema/schema.js';
import type { Rule } from './rule.js';

const TYPE_NAMES: readonly [number, string][] = [
  [TYPES.string, 'a string'],
  [TYPES.number, 'a number'],
  [TYPES.integer, 'an integer'],
  [TYPES.boolean, 'a boolean'],
  [TYPES.object, 'a map'],
  [TYPES.array, 'a list'],
];

export const wrongType: Rule = {
  id: 'wrong-type',
  level: 'error',
  summary: 'A value of a type that the API server refuses',
  ratchets: true,
  onMismatch(report, { kind }, path, value, schema) {
    // Go decodes a null item as an empty one.
    if (value === null && kind.source !== 'crd') return;
    const found = value === null ? 'null' : describe(typeOf(value));
    const hint = hintFor(value, schema);
    report({
      path: [...path],
      message: `expected ${describe(schema.types)}, found ${found}`,
      hint: () => hint,
    });
  },
};

function describe(types: number): string {
  let shown = types & TYPES.number ? types & ~TYPES.integer : types;
  // The server takes a list for some strings, which nobody should be told to write.
  if (shown & TYPES.string) shown &= ~TYPES.array;
  return TYPE_NAMES.flatMap(([type, name]) => (shown & type ? [name] : [])).join(' or ');
}

function hintFor(value: Json, { types, items }: Schema): string | undefined {
  if (value === null) return 'remove the empty item';
  if (types & TYPES.string) return typeof value === 'object' ? undefined : 'put it in quotes';
  if (items !== undefined && items.types & typeOf(value)) return 'start each item with "- "';
  if (typeof value !== 'string') return undefined;
  const readsAsNumber = types & TYPES.integer && /^-?\d+$/.test(value);
  const readsAsBoolean = types & TYPES.boolean && /^(true|false)$/i.test(value);
  return readsAsNumber || readsAsBoolean ? 'remove the quotes' : undefined;
}
