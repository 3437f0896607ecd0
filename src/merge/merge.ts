// The object that a write over a stored one gives the API server to validate.
import type { JsonObject } from '../manifest/json.js';
import type { Kind } from '../schema/kind.js';
import type { Schema } from '../schema/schema.js';
import { mapOf } from '../validation/builtin/go-values.js';
import { carryOver } from './carry-over.js';
import { patch, type Patched } from './client-side.js';
import { apply, type Conflict, type Ownership } from './server-side.js';

/** How the manifest is sent, with the fields that were last applied. */
export type Method =
  | { type: 'replace' }
  /** A custom resource gets the difference of the two manifests, unless the patch is three-way. */
  | { type: 'patch'; previous: JsonObject; isThreeWay?: boolean }
  | ({ type: 'apply' } & Ownership);

export interface Merge {
  kind: Kind;
  schema: Schema;
  /** With Helm's label and annotations. */
  written: JsonObject;
  stored: JsonObject;
  method: Method;
}

export interface Merged extends Patched {
  conflicts: Conflict[];
}

export function merge(given: Merge): Merged {
  const { kind, stored } = given;
  const merged = { isSent: true, conflicts: [], ...send(given) };
  return kind.source === 'builtin' ? { ...merged, object: carryOver(kind, merged.object, stored) } : merged;
}

function send({ kind, schema, written, stored, method }: Merge): Partial<Merged> & { object: JsonObject } {
  const metadata = Object.entries(mapOf(stored.metadata)).filter(([key]) => key !== 'managedFields');
  const target = { ...stored, metadata: Object.fromEntries(metadata) };
  switch (method.type) {
    case 'replace':
      return { object: written };
    case 'apply':
      return apply(written, target, schema, method);
    case 'patch': {
      const { previous, isThreeWay } = method;
      if (kind.source === 'builtin') return patch({ written, previous, base: target, target }, schema);
      return patch({ written, previous, base: isThreeWay ? target : previous, target }, undefined);
    }
  }
}
