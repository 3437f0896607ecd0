// A field that its own version declares and the storage version does not, under conversion None.
import { isDeepStrictEqual } from 'node:util';
import { isObject, type Json, type JsonObject } from '../manifest/json.js';
import { MAX_DEPTH } from '../manifest/limits.js';
import type { Path } from '../manifest/path.js';
import { schemaAt, type Schema } from '../schema/schema.js';
import { walk } from '../schema/walk.js';
import { isEmpty } from './empty.js';
import { nearestField } from './hints/nearest-name.js';
import { isValidated } from './origin.js';
import type { Rule } from './rule.js';

export const lostOnStorage: Rule = {
  id: 'lost-on-storage',
  level: 'error',
  summary: 'A field that is accepted, then dropped when the object is stored in another version',
  afterValidation: true,
  onManifest(report, { manifest, kind, schema, origin }) {
    const { storageVersion } = kind;
    if (storageVersion === undefined || storageVersion === manifest.type.version) return;
    const storage = kind.schemaOf(storageVersion) as Schema;
    const previous = isValidated(origin) ? origin.previous : undefined;
    const before = previous === undefined ? [] : droppedBy(storage, previous);
    const unchanged = new Set(before.map(fingerprint));

    for (const field of droppedBy(storage, manifest.object)) {
      const [path, value] = field;
      const own = schemaAt(schema, path);
      if (own === 'dropped' || path[0] === 'status' || value === null) continue;
      if ((origin.type === 'object' && isEmpty(value)) || (own !== 'kept' && isDefault(value, own))) continue;
      if (unchanged.size > 0 && unchanged.has(fingerprint(field))) continue;
      report({
        path,
        fault: { type: 'lost', storageVersion },
        fate: 'dropped',
        hint: () => {
          const name = nearestField(storage, manifest.object, path, value)?.name;
          return name === undefined ? undefined : { type: 'stored-as', storageVersion, name };
        },
      });
    }
  },
};

function droppedBy(storage: Schema, object: JsonObject): [Path, Json][] {
  const fields: [Path, Json][] = [];
  walk(object, storage, { undeclared: (path, value) => fields.push([[...path], value]) });
  return fields;
}

// Indexes are left out: an entry that moved in its list has not changed.
function fingerprint([path, value]: [Path, Json]): string {
  const sorted = (_: string, part: unknown): unknown =>
    isObject(part) ? Object.fromEntries(Object.entries(part).sort(([a], [b]) => (a < b ? -1 : 1))) : part;
  return JSON.stringify([path.filter((step) => typeof step === 'string'), value], sorted);
}

// The server fills defaults at every level, so a defaulted object can hold more than its own default.
function isDefault(value: Json | undefined, schema: Schema | undefined, depth = 0): boolean {
  if (schema?.default === undefined || depth > MAX_DEPTH) return false;
  const given = schema.default;
  if (!isObject(value) || !isObject(given)) return isDeepStrictEqual(value, given);
  return Object.entries(value).every(
    ([key, child]) =>
      isDeepStrictEqual(child, given[key]) || isDefault(child, schema.properties?.get(key), depth + 1),
  );
}
