import type { TypeName } from '../manifest/manifest.js';
import type { CompactSchema, Components, KindSource } from './compact.js';
import { linkSchema, type Schema } from './schema.js';

export interface VersionDefinition {
  name: string;
  served: boolean;
  /** Has the status subresource, so a create or update leaves `status` alone. */
  hasStatus: boolean;
  /** As JSON text in a packed definition. */
  schema: CompactSchema | string;
}

/** Whether each feature gate is on. A gate that a server does not list has become part of Kubernetes. */
export type Gates = Record<string, boolean>;

/** What a published client has and the bundles lack, such as alpha APIs. `npm run schemas` writes it. */
export interface Newer {
  version: string;
  /** The API versions, by group and kind. */
  apis: Record<string, string[] | undefined>;
  /** By OpenAPI component. */
  fields: Record<string, string[] | undefined>;
}

/** The API server that serves a built-in kind. */
export interface Server {
  /** Such as `1.34`. */
  version: string;
  /** Only the gates that `gated-fields.ts` names. */
  gates: Gates;
  /** Set where the server did not tell its gates. With a `guess`, a gate that is given as off may well be on. */
  assumed?: 'defaults' | 'guess';
  /** Set for the default bundled version, which may stand in for a newer cluster. */
  newer?: Newer;
}

/** All versions of one kind, as plain data that can cross to a worker thread. Snapshots store it. */
export interface KindDefinition {
  group: string;
  kind: string;
  source: KindSource;
  /** The resource's name. Empty where a CRD or an aggregated API does not give it. */
  plural: string;
  /** Unknown for a kind from a catalogue of JSON Schemas. */
  namespaced: boolean | undefined;
  /** Set for a kind from such a catalogue, whose CRD may be of another release than the cluster's. */
  isCatalogued?: boolean;
  /** Of a CRD that a cluster has stored. At 1 its schemas have never changed. */
  generation?: number;
  server?: Server;
  /** Set where objects are stored in this version with no conversion but pruning. */
  storageVersion?: string;
  versions: VersionDefinition[];
}

export interface Kind extends KindDefinition {
  components: Components;
  /** Changes whenever the schemas do. Only kinds of a live cluster have one. */
  revision?: string;
  schemaOf: (version: string) => Schema | undefined;
}

/** Makes a definition usable. Each version's schema is built on first use. */
export function openKind(definition: KindDefinition, components: Components, revision?: string): Kind {
  const schemas = new Map<string, Schema>();
  const schemaOf = (version: string): Schema | undefined => {
    let schema = schemas.get(version);
    if (schema !== undefined) return schema;
    const compact = definition.versions.find(({ name }) => name === version)?.schema;
    if (compact === undefined) return undefined;
    schema = linkSchema(
      typeof compact === 'string' ? (JSON.parse(compact) as CompactSchema) : compact,
      components,
    );
    schemas.set(version, schema);
    return schema;
  };
  return { ...definition, components, revision, schemaOf };
}

/** For a definition that is kept for long: most kinds are never used, and text takes far less memory. */
export function packDefinition(definition: KindDefinition): KindDefinition {
  const versions = definition.versions.map((version) => ({
    ...version,
    schema: JSON.stringify(version.schema),
  }));
  return { ...definition, versions };
}

export function servedVersions({ versions }: KindDefinition): string[] {
  return versions.filter(({ served }) => served).map(({ name }) => name);
}

/** A lookup that failed, as opposed to one that found nothing. The message is safe to show. */
export class UnavailableError extends Error {}

export interface SchemaSource {
  /** Answers from what is already known and trusted. */
  lookup: (type: TypeName) => Kind | undefined | Promise<Kind | undefined>;
  /**
   * Asks the API server, for a source whose knowledge can fall behind. The answer is no older than
   * `since`, by default now. May throw an UnavailableError.
   */
  reread?: (type: TypeName, since?: number) => Promise<Kind | undefined>;
}

/** Whether Kubernetes itself may serve a group. CRDs and aggregated APIs can have such a name too. */
export function looksBuiltin(group: string): boolean {
  return /^[^.]*$|\.k8s\.io$/.test(group);
}
