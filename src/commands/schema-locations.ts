// The catalogues of JSON Schemas that `--schema-location` and `.fieldgate.yaml` name.
import { existsSync, realpathSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { causeOf, decode, InputError, isWithin, readBytes } from '../manifest/files.js';
import { parseJson } from '../manifest/json.js';
import { LimitError, MIB } from '../manifest/limits.js';
import { apiVersionOf, type TypeName } from '../manifest/manifest.js';
import { memoise } from '../manifest/memoise.js';
import { builtinKinds } from '../schema/bundled.js';
import { defineFromJsonSchema, JsonSchemaError } from '../schema/json-schema.js';
import { UnavailableError, type KindDefinition } from '../schema/kind.js';
import { describeRemoval } from '../schema/removed-apis.js';
import { downloader, MAX_SCHEMA_MIB, TOO_LARGE } from './schema-download.js';

export interface SchemaLocation {
  /** The file or URL of a kind's schema. */
  addressOf: (type: TypeName) => string;
  /** Nothing if the catalogue has no such file. Throws an InputError. */
  read: (address: string) => Buffer | undefined | Promise<Buffer | undefined>;
}

const LAYOUT = '{{.Group}}/{{.Kind}}_{{.Version}}.json';
const VARIABLE = /\{\{\s*(.*?)\s*\}\}/g;

const groupPrefixOf = ({ group }: TypeName): string => group.replace(/\..*/, '');

/** Those of flux-schema, then those of kubeconform. */
const TEMPLATE_VARIABLES = new Map<string, (type: TypeName) => string>([
  ['.Group', ({ group }) => group],
  ['.GroupPrefix', groupPrefixOf],
  ['.Kind', ({ kind }) => kind],
  ['.Version', ({ version }) => version],
  ['.ResourceKind', ({ kind }) => kind],
  ['.ResourceAPIVersion', ({ version }) => version],
  ['.KindSuffix', (type) => `-${groupPrefixOf(type)}-${type.version}`],
]);

/** What a CRD can be named. A manifest is untrusted, and its kind goes into a path or a URL. */
const CUSTOM_TYPE = /^[a-z0-9-]+(\.[a-z0-9-]+)+\/[a-z0-9-]+\/[A-Za-z0-9-]+$/;

/** A location of the command line. Throws an InputError. */
export function parseLocation(location: string, allowNetwork: boolean): SchemaLocation {
  const isUrl = /^https?:\/\//i.test(location);
  const isTemplate = location.includes('{{');
  const template = isTemplate ? location : location.replace(/\/*(?=\?|$)/, `/${LAYOUT}`);
  for (const [written, name = ''] of template.matchAll(VARIABLE)) {
    if (TEMPLATE_VARIABLES.has(name)) continue;
    const known = [...TEMPLATE_VARIABLES.keys()].join(', ');
    throw new InputError(`--schema-location: ${written} is not one of ${known}`);
  }
  const addressOf = (type: TypeName): string => fill(template, type);
  if (!isUrl) {
    demandFolder(isTemplate ? dirname(location.replace(/\{\{.*/s, '_')) : location, '--schema-location');
    return { addressOf, read: readSchemaFile };
  }
  const sample = addressOf({ group: 'example.com', version: 'v1', kind: 'Example' });
  if (!URL.canParse(sample) || /^[^/]*\/\/[^/]*@/.test(sample))
    throw new InputError('--schema-location: give a valid URL, with no user or password');
  return { addressOf, read: downloader(allowNetwork) };
}

/** A folder that `.fieldgate.yaml` names. A pull request may have put links in it. */
export function projectLocation(folder: string, root: string): SchemaLocation {
  demandFolder(folder, 'schemaLocations');
  return {
    addressOf: (type) => join(folder, fill(LAYOUT, type)),
    read: (file) => {
      if (existsSync(file) && !isWithin(root, realpathSync.native(file)))
        throw new InputError('the path leaves the repository');
      return readSchemaFile(file);
    },
  };
}

/** The first location that has the file decides. Throws an UnavailableError if that file is of no use. */
export function searchLocations(
  locations: readonly SchemaLocation[],
): (type: TypeName) => Promise<KindDefinition | undefined> {
  const nameOf = ({ group, version, kind }: TypeName): string => `${group}/${version}/${kind}`;
  let builtinGroups: Set<string> | undefined;
  return memoise(async (type: TypeName) => {
    builtinGroups ??= new Set(builtinKinds().map(({ group }) => group));
    // Catalogues hold built-in kinds too, which must not pass where this Kubernetes lacks them.
    const isBuiltin =
      builtinGroups.has(type.group) ||
      describeRemoval(apiVersionOf(type.group, type.version), type.kind) !== undefined;
    if (isBuiltin || !CUSTOM_TYPE.test(nameOf(type))) return undefined;
    for (const location of locations) {
      const definition = await readDefinition(location, type);
      if (definition !== undefined) return definition;
    }
    return undefined;
  }, nameOf);
}

async function readDefinition(location: SchemaLocation, type: TypeName): Promise<KindDefinition | undefined> {
  const address = location.addressOf(type);
  try {
    const bytes = await location.read(address);
    if (bytes === undefined) return undefined;
    const schema = parseJson(decode(bytes));
    if (schema === undefined) throw new InputError('not valid JSON');
    return defineFromJsonSchema(type, schema);
  } catch (error) {
    const isExplained = error instanceof JsonSchemaError || error instanceof LimitError;
    // A query may hold a token.
    const shown = address.replace(/\?.*/s, '');
    throw new UnavailableError(`its schema ${shown}: ${isExplained ? error.message : causeOf(error)}`);
  }
}

function fill(template: string, type: TypeName): string {
  return template.replace(
    VARIABLE,
    (_, name: string) => TEMPLATE_VARIABLES.get(name)?.(type).toLowerCase() ?? '',
  );
}

function demandFolder(folder: string, source: string): void {
  if (!existsSync(folder) || !statSync(folder).isDirectory())
    throw new InputError(`${source}: ${folder} is not a folder`);
}

function readSchemaFile(file: string): Buffer | undefined {
  const stats = statSync(file, { throwIfNoEntry: false });
  if (stats === undefined) return undefined;
  if (!stats.isFile()) throw new InputError('not a file');
  if (stats.size > MAX_SCHEMA_MIB * MIB) throw new InputError(TOO_LARGE);
  return readBytes(file);
}
