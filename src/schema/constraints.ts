import type { Json, JsonObject } from '../manifest/json.js';
import { TYPES } from './types.js';

// Each type has its own, and looking for a key that is absent is most of the cost of a large CRD.
const BOUNDS = [
  { of: TYPES.integer | TYPES.number, names: ['minimum', 'maximum', 'multipleOf'] },
  { of: TYPES.string, names: ['minLength', 'maxLength'] },
  { of: TYPES.array, names: ['minItems', 'maxItems'] },
  { of: TYPES.object, names: ['minProperties', 'maxProperties'] },
] as const;

export interface Constraints extends Partial<Record<(typeof BOUNDS)[number]['names'][number], number>> {
  enum?: Json[];
  pattern?: string;
  exclusiveMinimum?: boolean;
  exclusiveMaximum?: boolean;
}

export function constraintsOf(raw: JsonObject, types: number): Constraints | undefined {
  let constraints: Constraints | undefined;
  for (const { of, names } of BOUNDS) {
    if (types !== 0 && (types & of) === 0) continue;
    for (const name of names) {
      const bound = raw[name];
      if (typeof bound === 'number') (constraints ??= {})[name] = bound;
    }
  }
  if (Array.isArray(raw.enum) && raw.enum.length > 0) (constraints ??= {}).enum = raw.enum;
  if (typeof raw.pattern === 'string') (constraints ??= {}).pattern = raw.pattern;
  if (constraints?.minimum !== undefined && raw.exclusiveMinimum === true)
    constraints.exclusiveMinimum = true;
  if (constraints?.maximum !== undefined && raw.exclusiveMaximum === true)
    constraints.exclusiveMaximum = true;
  // The server does not prune such keys; it refuses them.
  if (raw.additionalProperties === false && raw.properties === undefined)
    (constraints ??= {}).maxProperties = 0;
  return constraints;
}
