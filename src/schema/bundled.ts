import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { groupKindOf } from '../manifest/manifest.js';
import type { SchemaSource } from './kind.js';
import { openCatalogue, type Catalogue } from './openapi.js';

/** Built-in kinds as a default API server of that version serves them. */
export function bundledSchemas(kubeVersion: string): SchemaSource {
  const text = readFileSync(join(import.meta.dirname, 'builtin', `${kubeVersion}.json`), 'utf8');
  const kinds = openCatalogue(JSON.parse(text) as Catalogue);
  return { lookup: (type) => kinds.get(groupKindOf(type)) };
}
