// A value of a type that the API server refuses, such as `value: 8080` where a string is wanted.
import type { Json } from '../manifest/json.js';
import type { Path } from '../manifest/path.js';
import { ANY_TYPE, isInMetadata, type Schema } from '../schema/schema.js';
import { typeOf, TYPES } from '../schema/types.js';
import { validatedNulls } from '../validation/custom/nulls.js';
import { fateUnlessMerged } from '../validation/custom/validation.js';
import type { Fate } from '../validation/refusal.js';
import { validationOf } from './custom-validation.js';
import type { Hint } from './hints/hint.js';
import { usesServerSideApply } from './origin.js';
import type { Problem } from './problem.js';
import type { Rule } from './rule.js';

export const wrongType: Rule = {
  id: 'wrong-type',
  level: 'error',
  summary: 'A value of a type that the API server refuses',
  onMismatch(report, { kind, schema: root, origin }, path, value, schema) {
    const isDecoded = kind.source !== 'crd' || isInMetadata(root, path);
    // Go decodes a null item as an empty one.
    if (value === null && isDecoded) return;
    const failsToApply = usesServerSideApply(origin) && failsTypedPatch(value, schema);
    report(mistyped(path, value, schema, isDecoded || failsToApply ? 'undecodable' : 'refused'));
  },
  onValue(report, inspection, path, value, schema) {
    const { kind, schema: root, origin } = inspection;
    if (kind.source !== 'crd' || !usesServerSideApply(origin)) return;
    // A create lets a list pass for a formatted string.
    if (Array.isArray(value) && schema.types & TYPES.string && failsTypedPatch(value, schema))
      report(mistyped(path, value, schema, 'undecodable'));
    for (const [step, child] of validatedNulls(value, schema, true)) {
      if (child.nullable || child.types === ANY_TYPE || isInMetadata(root, path)) continue;
      // A null leaves a stored map or keyed list as it is, and replaces anything else.
      const isMerged = child.types === TYPES.object || child.listKeys !== undefined;
      const fate = isMerged ? fateUnlessMerged(validationOf(inspection), path, value) : 'refused';
      report({
        ...mistyped([...path, step], null, child, fate),
        hint: () => ({ type: 'advice', text: 'server-side apply takes no empty key here, so remove it' }),
      });
    }
  },
};

function mistyped(path: Path, value: Json, schema: Schema, fate: Fate): Problem {
  const hint = hintFor(path, value, schema);
  const found = value === null ? null : typeOf(value);
  return {
    path: [...path],
    fault: { type: 'mistyped', expected: schema.types, found },
    fate,
    hint: () => hint,
  };
}

// Server-side apply first reads the manifest by a coarser schema, whatever is stored and before any mutator.
function failsTypedPatch(value: Json, { types, constraints }: Schema): boolean {
  // An int-or-string has no type there, like a field with none.
  if (value === null || (types & TYPES.integer && types & TYPES.string)) return false;
  if (typeof value === 'object' || types === TYPES.object || types === TYPES.array) return true;
  // A string with any format takes any scalar.
  if (types & TYPES.string) return constraints?.format === undefined;
  return !(types & TYPES.integer && typeof value === 'number');
}

function hintFor(path: Path, value: Json, { types, items }: Schema): Hint | undefined {
  if (value === null) return { type: 'remove-item' };
  // A Service's selector is a plain map, unlike a workload's.
  if (types & TYPES.string && path.at(-1) === 'matchLabels' && typeof value === 'object')
    return { type: 'unwrap' };
  if (types & TYPES.string) return typeof value === 'object' ? undefined : { type: 'quote' };
  if (items !== undefined && items.types & typeOf(value)) return { type: 'make-list' };
  if (typeof value !== 'string') return undefined;
  const readsAsNumber = types & TYPES.integer && /^-?\d+$/.test(value);
  const readsAsBoolean = types & TYPES.boolean && /^(true|false)$/i.test(value);
  return readsAsNumber || readsAsBoolean ? { type: 'unquote' } : undefined;
}
