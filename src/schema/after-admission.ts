import { openKind, servedVersions, type KindDefinition } from './kind.js';
import { OBJECT_META, type Schema } from './schema.js';
import { TYPES } from './types.js';

type Shape = Pick<Schema, 'types' | 'properties' | 'values' | 'items' | 'keepsUnknown'> & { name?: string };

/**
 * Whether a custom kind can lose a field after admission, where the object itself still shows it:
 * where server-side apply does not refuse it, or because the storage version lacks it.
 */
export function losesFieldsAfterAdmission(definition: KindDefinition): boolean {
  const kind = openKind(definition, {});
  const storage = kind.storageVersion === undefined ? undefined : kind.schemaOf(kind.storageVersion);
  return servedVersions(kind).some((version) => {
    const { types, properties = [], values, items, keepsUnknown } = kind.schemaOf(version) as Schema;
    const writable = new Map([...properties].filter(isWritable));
    const withoutStatus = { types, properties: writable, values, items, keepsUnknown };
    return (
      prunesUnseen(withoutStatus, false) || (storage !== undefined && declaresMore(withoutStatus, storage))
    );
  });
}

function isWritable([field]: [string, Schema]): boolean {
  return field !== 'status';
}

// Server-side apply refuses an undeclared field itself, except in a bare `type: object` and anywhere
// below x-kubernetes-preserve-unknown-fields. Pruning starts again at each declared object down there.
function prunesUnseen(schema: Shape, isBelowUnknown: boolean): boolean {
  const { name, types, properties, values, items, keepsUnknown } = schema;
  if (name === OBJECT_META) return isBelowUnknown;
  // `additionalProperties: true`, whose values may be objects with no declared field.
  if (items === schema) return true;
  const prunes = types === TYPES.object && values === undefined && !keepsUnknown;
  if (prunes && (isBelowUnknown || !properties?.size)) return true;
  return [...(properties?.values() ?? []), values, items].some(
    (child) => child && prunesUnseen(child, isBelowUnknown || (keepsUnknown && child.name === undefined)),
  );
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
