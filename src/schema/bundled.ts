import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { groupKindOf } from '../manifest/manifest.js';
import { GATED_FIELDS } from './gated-fields.js';
import type { KindDefinition, SchemaSource, Server } from './kind.js';
import { KUBE_VERSIONS, LATEST_KUBE_VERSION } from './kube-versions.js';
import { openCatalogue, type Catalogue } from './openapi.js';

/** What a default API server of one version serves. */
export interface Bundle extends Catalogue {
  server: Server;
}

function readBundle(kubeVersion: string): Bundle {
  return JSON.parse(
    readFileSync(join(import.meta.dirname, 'builtin', `${kubeVersion}.json`), 'utf8'),
  ) as Bundle;
}

/** Built-in kinds as a default API server of that version serves them. */
export function bundledSchemas(kubeVersion: string): SchemaSource {
  const bundle = readBundle(kubeVersion);
  const kinds = openCatalogue(bundle, bundle.server);
  return { lookup: (type) => kinds.get(groupKindOf(type)) };
}

/** The kinds of the newest bundled version. */
export function builtinKinds(): KindDefinition[] {
  return readBundle(LATEST_KUBE_VERSION).kinds;
}

/** For a server that does not tell its gates. */
export function defaultServer(version: string): Server {
  if (KUBE_VERSIONS.includes(version)) return readBundle(version).server;
  // A gate that is on by default stays on. Of the others, and those of newer fields, nothing is known.
  const { server, components } = readBundle(LATEST_KUBE_VERSION);
  const gates = { ...server.gates };
  for (const [component, fields] of Object.entries(GATED_FIELDS)) {
    const declared = new Map(components[component]?.properties);
    for (const { field, gate } of fields) if (!declared.has(field)) gates[gate] ??= false;
  }
  return { version, gates, guessed: true };
}
