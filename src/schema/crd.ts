import { arrayAt, isObject, stringAt, valueAt, type Json, type JsonObject } from '../manifest/json.js';
import { groupKindOf, type Manifest, type TypeName } from '../manifest/manifest.js';
import { compactSchema } from './compact.js';
import { withSubresources } from './constraints.js';
import {
  openKind,
  UnavailableError,
  type Kind,
  type KindDefinition,
  type SchemaSource,
  type VersionDefinition,
} from './kind.js';

export const CRD_TYPE: TypeName = {
  group: 'apiextensions.k8s.io',
  version: 'v1',
  kind: 'CustomResourceDefinition',
};

export class BrokenCrdError extends UnavailableError {}

export function isCrd({ type }: Manifest): boolean {
  return type.kind === CRD_TYPE.kind && type.group === CRD_TYPE.group && type.version === CRD_TYPE.version;
}

/** The kind that a CRD sets out to define, whether or not the rest of it is sound. */
export function kindNamedBy(crd: JsonObject): { group: string; kind: string } | undefined {
  const group = stringAt(crd, 'spec', 'group');
  const kind = stringAt(crd, 'spec', 'names', 'kind');
  return group === undefined || kind === undefined ? undefined : { group, kind };
}

/** Says why a CRD defines no kind, without the cost of reading its schemas. */
export function crdDefect(crd: JsonObject): string | undefined {
  if (kindNamedBy(crd) === undefined) return 'it needs spec.group and spec.names.kind';
  const versions = arrayAt(crd, 'spec', 'versions');
  if (versions.length === 0) return 'it has no spec.versions';
  const index = versions.findIndex(
    (version) =>
      stringAt(version, 'name') === undefined || !(isObject(rawSchemaOf(version)) || isLegacy(crd)),
  );
  return index < 0 ? undefined : `spec.versions[${index}] needs a name and schema.openAPIV3Schema`;
}

export function defineCrd(crd: JsonObject): KindDefinition {
  const named = kindNamedBy(crd);
  const defect = crdDefect(crd);
  if (named === undefined || defect !== undefined) throw new BrokenCrdError(`broken CRD: ${defect ?? ''}`);
  const versions = arrayAt(crd, 'spec', 'versions');
  const converts = stringAt(crd, 'spec', 'conversion', 'strategy') === 'Webhook';
  const storage = versions.find((version) => valueAt(version, 'storage') === true);
  return {
    ...named,
    source: 'crd',
    plural: stringAt(crd, 'spec', 'names', 'plural') ?? '',
    namespaced: stringAt(crd, 'spec', 'scope') !== 'Cluster',
    storageVersion: converts ? undefined : stringAt(storage, 'name'),
    versions: versions.map((version) => defineVersion(version, isLegacy(crd))),
  };
}

function isLegacy(crd: JsonObject): boolean {
  return valueAt(crd, 'spec', 'preserveUnknownFields') === true;
}

function rawSchemaOf(version: Json): Json | undefined {
  return valueAt(version, 'schema', 'openAPIV3Schema');
}

function defineVersion(version: Json, neverPruned: boolean): VersionDefinition {
  const schema = compactSchema(rawSchemaOf(version), { source: 'crd', neverPruned });
  return {
    name: stringAt(version, 'name') ?? '',
    served: valueAt(version, 'served') !== false,
    hasStatus: isObject(valueAt(version, 'subresources', 'status')),
    schema: { ...schema, resource: true, constraints: withSubresources(schema.constraints, version) },
  };
}

/** A custom kind's metadata is the ObjectMeta of the cluster that serves it. */
export async function openCrd(definition: KindDefinition, builtins: SchemaSource): Promise<Kind> {
  return openKind(definition, (await builtins.lookup(CRD_TYPE))?.components ?? {});
}

/** Lays CRDs over a source whose knowledge does not change. */
export async function withCrds(base: SchemaSource, crds: readonly KindDefinition[]): Promise<SchemaSource> {
  const kinds = new Map<string, Kind>();
  for (const crd of crds) kinds.set(groupKindOf(crd), await openCrd(crd, base));
  return { lookup: (type) => kinds.get(groupKindOf(type)) ?? base.lookup(type) };
}
