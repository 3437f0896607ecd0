import type { Json } from '../../manifest/json.js';
import type { Schema } from '../../schema/schema.js';
import { walk } from '../../schema/walk.js';

/** Whether a value would be clean under a schema. */
export function fits(value: Json, schema: Schema): boolean {
  let clean = true;
  const spoil = (): void => {
    clean = false;
  };
  walk(value, schema, { undeclared: spoil, mismatch: spoil });
  return clean;
}
