// What x-kubernetes-embedded-resource demands.
import { isObject, type Json } from '../../manifest/json.js';
import type { Path } from '../../manifest/path.js';
import type { Schema } from '../../schema/schema.js';
import type { Refuse } from '../refusal.js';
import { dns1035Label } from '../syntax/names.js';

export function isEmbedded(path: Path, { isResource }: Schema): boolean {
  return isResource && path.length > 0;
}

export function checkEmbeddedType(refuse: Refuse, path: Path, resource: Json, schema: Schema): void {
  if (!isEmbedded(path, schema) || !isObject(resource)) return;
  const invalid = (field: string, demand: string): void =>
    refuse({ path: [...path, field], fault: { type: 'invalid', demand }, fate: 'refused' });
  const { apiVersion, kind } = resource;
  if (typeof apiVersion === 'string' && (apiVersion === '' || apiVersion.split('/', 3).length > 2))
    invalid('apiVersion', 'be a version, or a group and a version such as apps/v1');
  if (typeof kind === 'string' && !dns1035Label.accepts(kind.toLowerCase()))
    invalid('kind', 'be at most 63 letters, digits and "-", from a letter to a letter or digit');
}
