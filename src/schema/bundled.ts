import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { groupKindOf, type TypeName } from '../manifest/manifest.js';
import { GATED_FIELDS } from './gated-fields.js';
import { openKind, type Kind, type KindDefinition, type SchemaSource, type Server } from './kind.js';
import { KUBE_VERSIONS, LATEST_KUBE_VERSION } from './kube-versions.js';
import type { Newer } from './newer.js';
import { openCatalogue, type Catalogue } from './openapi.js';

/** What a default API server of one version serves. */
export interface Bundle extends Catalogue {
  server: Server;
}

function read(name: string): unknown {
  return JSON.parse(readFileSync(join(import.meta.dirname, 'builtin', `${name}.json`), 'utf8'));
}

export function readBundle(kubeVersion: string): Bundle {
  return read(kubeVersion) as Bundle;
}

/** Built-in kinds as a default API server of that version serves them. */
export function bundledSchemas(kubeVersion: string): SchemaSource {
  const bundle = readBundle(kubeVersion);
  const newer = kubeVersion === LATEST_KUBE_VERSION ? (read('newer') as Newer) : undefined;
  const server = newer === undefined ? bundle.server : { ...bundle.server, newer };
  const kinds = openCatalogue(bundle, server);
  const unserved = (type: TypeName): Kind | undefined => {
    if (newer?.apis[groupKindOf(type)] === undefined) return undefined;
    const { group, kind } = type;
    return openKind(
      { group, kind, source: 'builtin', plural: '', namespaced: false, server, versions: [] },
      {},
    );
  };
  return { lookup: (type) => kinds.get(groupKindOf(type)) ?? unserved(type) };
}

/** The kinds of the newest bundled version. */
export function builtinKinds(): KindDefinition[] {
  return readBundle(LATEST_KUBE_VERSION).kinds;
}

/** For a server that does not tell its gates. */
export function defaultServer(version: string): Server {
  if (KUBE_VERSIONS.includes(version)) return { ...readBundle(version).server, assumed: 'defaults' };
  // A gate that is on by default stays on. Of the others, and those of newer fields, nothing is known.
  const { server, components } = readBundle(LATEST_KUBE_VERSION);
  const gates = { ...server.gates };
  for (const [component, fields] of Object.entries(GATED_FIELDS)) {
    const declared = new Map(components[component]?.properties);
    for (const { field, gate } of fields) if (!declared.has(field)) gates[gate] ??= false;
  }
  return { version, gates, assumed: 'guess' };
}
