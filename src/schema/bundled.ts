import { readFileSync } from 'node:fs';
import { groupKindOf } from '../manifest/manifest.js';
import type { SchemaSource } from './kind.js';
import { openCatalogue, type Catalogue } from './openapi.js';

/** Built-in kinds as a default API server of that version serves them. */
export function bundledSchemas(kubeVersion: string): SchemaSource {
  const text = readFileSync(new URL(`./builtin/${kubeVersion}.json`, import.meta.url), 'utf8');
  const kinds = openCatalogue(JSON.parse(text) as Catalogue);
  return { lookup: (type) => kinds.get(groupKindOf(type)) };
}
