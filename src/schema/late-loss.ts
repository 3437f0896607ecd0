import { openKind, servedVersions, type KindDefinition } from './kind.js';
import type { Schema } from './schema.js';
import { TYPES } from './types.js';

type Shape = Pick<Schema, 'types' | 'properties' | 'values' | 'items' | 'keepsUnknown'>;

/**
 * Whether a custom kind can lose a field after admission, where the object itself still shows it:
 * under a bare `type: object`, or because the storage version lacks it.
 */
export function losesFieldsLate(definition: KindDefinition): boolean {
  const kind = openKind(definition, {});
  const storage = kind.storageVersion === undefined ? undefined : kind.schemaOf(kind.storageVersion);
  return servedVersions(kind).some((version) => {
    const { types, properties = [], values, items, keepsUnknown } = kind.schemaOf(version) as Schema;
    const writable = new Map([...properties].filter(isWritable));
    const withoutStatus = { types, properties: writable, values, items, keepsUnknown };
    return hasBareObject(withoutStatus) || (storage !== undefined && declaresMore(withoutStatus, storage));
  });
}

function isWritable([field]: [string, Schema]): boolean {
  return field !== 'status';
}

function hasBareObject(schema: Shape): boolean {
  const { types, properties, values, items, keepsUnknown } = schema;
  // `additionalProperties: true`, whose values may be objects with no declared field.
  if (items === schema) return true;
  if (types === TYPES.object && !properties?.size && values === undefined) return !keepsUnknown;
  return [...(properties?.values() ?? []), values, items].some((child) => child && hasBareObject(child));
}

function declaresMore(own: Shape, storage: Schema): boolean {
  if (own.items === own) return false;
  const loses = (child: Schema, stored: Schema | undefined): boolean =>
    stored === undefined ? !storage.keepsUnknown : declaresMore(child, stored);
  if (own.keepsUnknown && !storage.keepsUnknown) return true;
  if (own.values !== undefined && loses(own.values, storage.values)) return true;
  if (own.items !== undefined && loses(own.items, storage.items)) return true;
  return [...(own.properties ?? [])].some(([field, child]) =>
    loses(child, storage.properties?.get(field) ?? storage.values),
  );
}
