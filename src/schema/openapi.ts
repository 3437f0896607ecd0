import { arrayAt, entriesAt, stringAt, valueAt, type Json } from '../manifest/json.js';
import { groupKindOf } from '../manifest/manifest.js';
import { compactSchema, type Components } from './compact.js';
import { openKind, type Kind, type KindDefinition, type Server } from './kind.js';
import { OBJECT_META } from './schema.js';

/** The kinds of one or more `/openapi/v3` documents, and the components that they share. */
export interface Catalogue {
  kinds: KindDefinition[];
  components: Components;
}

export const BUILTIN_NAME = /^io\.k8s\.(api|apimachinery|apiextensions-apiserver|kube-aggregator)\./;

// These are published as objects with no fields, like an empty struct, yet they hold anything.
const RAW_JSON = /\.(RawExtension|FieldsV1)$/;

const RESOURCE_PATH =
  /^\/(?:api|apis\/[^/]+)\/[^/]+(\/namespaces\/\{namespace\})?\/([^/{]+)(?=(?:\/\{name\})?$)/;

/** Adds the document of one API group and version. */
export function addOpenApi(catalogue: Catalogue, document: Json, group: string, version: string): void {
  const resources = resourcesOf(document);
  for (const [name, raw] of entriesAt(document, 'components', 'schemas')) {
    const source = BUILTIN_NAME.test(name) ? 'builtin' : 'aggregated';
    const schema = RAW_JSON.test(name) ? { keepsUnknown: true } : compactSchema(raw, { source });
    catalogue.components[name] = schema;

    const type = arrayAt(raw, 'x-kubernetes-group-version-kind').find(
      (candidate) =>
        (stringAt(candidate, 'group') ?? '') === group && stringAt(candidate, 'version') === version,
    );
    const kind = stringAt(type, 'kind');
    const hasMetadata = schema.properties?.some(
      ([field, { ref }]) => field === 'metadata' && ref === OBJECT_META,
    );
    if (kind === undefined || !hasMetadata) continue;

    const { plural, namespaced, hasStatus } = resources.get(kind) ?? UNLISTED;
    const defined = { name: version, served: true, hasStatus, schema: { ref: name } };
    const known = catalogue.kinds.find((other) => other.group === group && other.kind === kind);
    if (known === undefined)
      catalogue.kinds.push({ group, kind, source, plural, namespaced, versions: [defined] });
    else known.versions.push(defined);
  }
}

interface ResourceNaming {
  plural: string;
  namespaced: boolean;
  hasStatus: boolean;
}

const UNLISTED: ResourceNaming = { plural: '', namespaced: false, hasStatus: false };

/** What a document's paths say of each kind. */
function resourcesOf(document: Json): Map<string | undefined, ResourceNaming> {
  const resources = new Map<string | undefined, ResourceNaming>();
  for (const [path, operations] of entriesAt(document, 'paths')) {
    const [collection, namespace, plural] = RESOURCE_PATH.exec(path) ?? [];
    const operation = valueAt(operations, 'post') ?? valueAt(operations, 'get');
    const kind = stringAt(operation, 'x-kubernetes-group-version-kind', 'kind');
    // A namespaced kind can also be listed across all namespaces.
    if (plural === undefined || resources.get(kind)?.namespaced) continue;
    const hasStatus = valueAt(document, 'paths', `${collection ?? ''}/{name}/status`) !== undefined;
    resources.set(kind, { plural, namespaced: namespace !== undefined, hasStatus });
  }
  return resources;
}

export function openCatalogue(
  { kinds, components }: Catalogue,
  server: Server,
  revision?: string,
): Map<string, Kind> {
  return new Map(
    kinds.map((kind) => [
      groupKindOf(kind),
      openKind(kind.source === 'builtin' ? { ...kind, server } : kind, components, revision),
    ]),
  );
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
