// A field that the schema declares, and that the cluster drops since its feature gate is off.
import { isObject, valueAt, type Json } from '../manifest/json.js';
import { MAX_DEPTH } from '../manifest/limits.js';
import { fieldsGatedOff, isGatedOff } from '../schema/gates.js';
import { newerWithGate } from '../schema/newer.js';
import type { Cure } from '../validation/refusal.js';
import { advice } from '../validation/syntax/syntax.js';
import type { Rule } from './rule.js';

export const gatedField: Rule = {
  id: 'gated-field',
  level: 'warning',
  summary: 'A field that the cluster drops, since its feature gate is off',
  afterValidation: true,
  onValue(report, { kind, schema: root, origin }, path, value, schema) {
    // The object itself has been through the gates, so what it still holds is kept.
    if (origin.type === 'object' || kind.server?.assumed === 'guess' || !isObject(value)) return;
    for (const { field, gate, harmless, essential, takesParent } of fieldsGatedOff(kind, schema, path)) {
      if (changesNothing(value[field], harmless)) continue;
      if (path[0] === 'status' || isGatedOff(kind, root, path)) return;
      report({
        path: takesParent ? [...path] : [...path, field],
        fault: { type: 'gated', gate },
        fate: 'dropped',
        // No error: the gate may have been turned on since it was last read.
        hint: () => adviceOn(newerWithGate(kind, gate), essential),
      });
    }
  },
};

function adviceOn(onByDefaultIn: string | undefined, isEssential = false): Cure | undefined {
  if (onByDefaultIn !== undefined)
    return advice(`it is on by default from Kubernetes ${onByDefaultIn}, which --kube-version can name`);
  return isEssential ? advice('the server may then refuse what is left') : undefined;
}

// `false` and 0 count: gated fields are pointers in Go, and `hostUsers: false` is the very point of that field.
function changesNothing(value: Json | undefined, harmless: Json | undefined, depth = 0): boolean {
  if (value === undefined || value === null || value === '' || value === harmless) return true;
  if (Array.isArray(value)) return value.length === 0;
  if (!isObject(value) || depth > MAX_DEPTH) return false;
  return Object.entries(value).every(([key, child]) =>
    changesNothing(child, valueAt(harmless, key), depth + 1),
  );
}
