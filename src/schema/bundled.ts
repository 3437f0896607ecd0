import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { groupKindOf, type TypeName } from '../manifest/manifest.js';
import type { CompactSchema } from './compact.js';
import {
  openKind,
  type Kind,
  type KindDefinition,
  type Newer,
  type SchemaSource,
  type Server,
} from './kind.js';
import { DEFAULT_KUBE_VERSION, KUBE_VERSIONS, minorOf, TABLES_READ_AGAINST } from './kube-versions.js';
import { LATER_VERSIONS, type LaterVersion } from './later-versions.js';
import { newerApisOf } from './newer.js';
import { openCatalogue, type Catalogue } from './openapi.js';

/** What a default API server of one version serves. */
export interface Bundle extends Catalogue {
  server: Server;
}

function read(name: string): unknown {
  return JSON.parse(readFileSync(join(import.meta.dirname, 'builtin', `${name}.json`), 'utf8'));
}

export function readBundle(kubeVersion: string): Bundle {
  const changes = LATER_VERSIONS.filter(({ version }) => minorOf(version) <= minorOf(kubeVersion));
  const bundle = read(changes.length === 0 ? kubeVersion : DEFAULT_KUBE_VERSION) as Bundle;
  for (const later of changes) advance(bundle, later);
  return bundle;
}

function advance({ server, kinds, components }: Bundle, later: LaterVersion): void {
  server.version = later.version;
  Object.assign(server.gates, later.gates);
  for (const [name, changes] of Object.entries(later.fields)) {
    const fields = Object.entries({ ...Object.fromEntries(components[name]?.properties ?? []), ...changes });
    const properties = fields.filter((field): field is [string, CompactSchema] => field[1] !== null);
    components[name] = { ...components[name], properties };
  }
  for (const [name, gained] of Object.entries(later.values)) {
    for (const [field, { constraints }] of components[name]?.properties ?? [])
      constraints?.enum?.push(...(gained[field] ?? []));
  }
  for (const { schema, namespaced = false, ...names } of later.kinds) {
    const ref = `io.k8s.api.${names.group.replace('.k8s.io', '')}.v1.${names.kind}`;
    const hasStatus = new Map(schema.properties).has('status');
    components[ref] = schema;
    const versions = [{ name: 'v1', served: true, hasStatus, schema: { ref } }];
    kinds.push({ ...names, source: 'builtin', namespaced, versions });
  }
}

/** Built-in kinds as a default API server of that version serves them. */
export function bundledSchemas(kubeVersion: string): SchemaSource {
  const bundle = readBundle(kubeVersion);
  const newer = kubeVersion === DEFAULT_KUBE_VERSION ? (read('newer') as Newer) : undefined;
  const server = newer === undefined ? bundle.server : { ...bundle.server, newer };
  const kinds = openCatalogue(bundle, server);
  const unserved = (type: TypeName): Kind | undefined => {
    if (newer === undefined || newerApisOf(type, newer).length === 0) return undefined;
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
  return readBundle(TABLES_READ_AGAINST).kinds;
}

/** For a server that does not tell its gates. */
export function defaultServer(version: string): Server {
  if (KUBE_VERSIONS.includes(version)) return { ...readBundle(version).server, assumed: 'defaults' };
  // A gate that is on by default stays on. Of the others nothing is known.
  return { version, gates: readBundle(TABLES_READ_AGAINST).server.gates, assumed: 'guess' };
}
