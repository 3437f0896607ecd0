import { arrayAt, entriesAt, stringAt, type Json } from '../manifest/json.js';
import { groupKindOf } from '../manifest/manifest.js';
import { compactSchema, type Components } from './compact.js';
import { openKind, type Kind, type KindDefinition } from './kind.js';
import { OBJECT_META } from './schema.js';

/** The kinds of one or more `/openapi/v3` documents, and the components that they share. */
export interface Catalogue {
  kinds: KindDefinition[];
  components: Components;
}

const BUILTIN_NAME = /^io\.k8s\.(api|apimachinery|apiextensions-apiserver|kube-aggregator)\./;

// These are published as objects with no fields, like an empty struct, yet they hold anything.
const RAW_JSON = /\.(RawExtension|FieldsV1)$/;

/** Adds the document of one API group and version. */
export function addOpenApi(catalogue: Catalogue, document: Json, group: string, version: string): void {
  for (const [name, raw] of entriesAt(document, 'components', 'schemas')) {
    const source = BUILTIN_NAME.test(name) ? 'builtin' : 'aggregated';
    const schema = RAW_JSON.test(name) ? { keepsUnknown: true } : compactSchema(raw, { source });
    catalogue.components[name] = schema;

    const type = arrayAt(raw, 'x-kubernetes-group-version-kind').find(
      (candidate) =>
        (stringAt(candidate, 'group') ?? '') === group && stringAt(candidate, 'version') === version,
    );
    const kind = stringAt(type, 'kind');
    const isResource = schema.properties?.some(
      ([field, { ref }]) => field === 'metadata' && ref === OBJECT_META,
    );
    if (kind === undefined || !isResource) continue;

    const defined = { name: version, served: true, schema: { ref: name } };
    const known = catalogue.kinds.find((other) => other.group === group && other.kind === kind);
    if (known === undefined) catalogue.kinds.push({ group, kind, source, versions: [defined] });
    else known.versions.push(defined);
  }
}

export function openCatalogue({ kinds, components }: Catalogue, revision?: string): Map<string, Kind> {
  return new Map(kinds.map((kind) => [groupKindOf(kind), openKind(kind, components, revision)]));
}

export interface OpenApiEntry {
  group: string;
  version: string;
  /** Holds the document's hash, so it changes when the document does. */
  url: string;
}

export function readOpenApiIndex(index: Json): OpenApiEntry[] {
  return entriesAt(index, 'paths').flatMap(([path, entry]) => {
    const [, group = '', version] = /^(?:api|apis\/([^/]+))\/([^/]+)$/.exec(path) ?? [];
    const url = stringAt(entry, 'serverRelativeURL');
    return version === undefined || url === undefined ? [] : [{ group, version, url }];
  });
}
