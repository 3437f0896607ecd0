import { mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  arrayAt,
  entriesAt,
  isObject,
  stringAt,
  valueAt,
  type Json,
  type JsonObject,
} from '../../src/manifest/json.js';
import { readOpenApiIndex } from '../../src/schema/openapi.js';
import type { ControlPlane } from '../cluster/control-plane.js';

/**
 * Writes the cluster's schemas in the form of those that kubeconform downloads: a file for each kind,
 * references written out, objects closed, null allowed. Gives the flags that make it use them, and
 * no others: by default it downloads them.
 */
export async function kubeconformFlags(cluster: ControlPlane): Promise<string[]> {
  const folder = mkdtempSync(join(cluster.folder, 'kubeconform-'));
  for (const { group, version, url } of readOpenApiIndex((await cluster.api('GET', '/openapi/v3')).json)) {
    const components = valueAt((await cluster.api('GET', url)).json, 'components', 'schemas');
    for (const [, schema] of entriesAt(components)) {
      const [type, ...others] = arrayAt(schema, 'x-kubernetes-group-version-kind');
      const kind = stringAt(type, 'kind')?.toLowerCase();
      if (kind === undefined || others.length > 0) continue;
      writeFileSync(
        join(folder, `${kind}-${group || version}-${version}.json`),
        JSON.stringify(strict(schema, components, [])),
      );
    }
  }
  const location = join(folder, '{{.ResourceKind}}-{{.Group}}-{{.ResourceAPIVersion}}.json');
  return ['-strict', '-ignore-missing-schemas', '-summary', '-schema-location', location];
}

function strict(schema: Json | undefined, components: Json | undefined, within: readonly string[]): Json {
  if (!isObject(schema)) return schema ?? {};
  const name = stringAt(arrayAt(schema, 'allOf')[0] ?? schema, '$ref')
    ?.split('/')
    .at(-1);
  // Only a CRD's own schema refers to itself. Below its first level kubeconform is spared the check.
  if (name !== undefined)
    return within.includes(name) ? {} : strict(valueAt(components, name), components, [...within, name]);

  const convert = (child: Json | undefined): Json => strict(child, components, within);
  const { properties, additionalProperties, items, type, oneOf } = schema;
  // Kubernetes has formats of its own, which JSON Schema does not know.
  const result: JsonObject = { ...schema, format: undefined };
  if (typeof type === 'string') result.type = [type, 'null'];
  if (Array.isArray(oneOf) && type === undefined && properties === undefined)
    result.oneOf = [...oneOf, { type: 'null' }];
  if (items !== undefined) result.items = convert(items);
  if (additionalProperties !== undefined) result.additionalProperties = convert(additionalProperties);
  if (properties !== undefined) {
    result.properties = Object.fromEntries(
      entriesAt(properties).map(([key, child]) => [key, convert(child)]),
    );
    result.additionalProperties ??= schema['x-kubernetes-preserve-unknown-fields'] === true;
  }
  return result;
}
