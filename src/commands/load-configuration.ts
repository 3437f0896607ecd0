import { existsSync, realpathSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import type { Configuration } from '../configuration/policy.js';
import { splitDocuments } from '../manifest/documents.js';
import {
  causeOf,
  foldersUp,
  gitRootOf,
  InputError,
  isOnDisk,
  isWithin,
  PROJECT_FILE,
  readText,
  statsOf,
} from '../manifest/files.js';
import { isObject, type Json, type JsonObject } from '../manifest/json.js';
import { LimitError } from '../manifest/limits.js';
import { parseYaml, YamlError } from '../manifest/yaml.js';
import { nearestName } from '../rules/hints/nearest-name.js';

const PROJECT_KEYS = [
  'rules',
  'exemptions',
  'exclude',
  'crds',
  'schemas',
  'schemaLocations',
  'charts',
  'ignoreMissingSchemas',
];

/** `.fieldgate.yaml`. A pull request can change it, so it names no cluster, host or program, and no path outside the repository. */
export interface Project {
  folder: string;
  root: string;
  configuration: Configuration;
  exclude: string[];
  crds: string[];
  charts: string[];
  schemas?: string;
  schemaLocations: string[];
  ignoreMissingSchemas: boolean;
}

export async function loadConfiguration(file: string | undefined): Promise<Configuration> {
  return file === undefined ? {} : naming(file, () => parse(readText(file)));
}

/** The project that some paths belong to, and its configuration unless `--config` names another. */
export async function loadSettings(
  paths: readonly string[],
  configFile: string | undefined,
): Promise<{ project: Project | undefined; configuration: Configuration }> {
  const project = await loadProject(paths);
  const own = configFile === undefined ? project?.configuration : undefined;
  return { project, configuration: own ?? (await loadConfiguration(configFile)) };
}

/** The nearest one from the first path up to the root of its repository, or else the working folder's. */
async function loadProject(paths: readonly string[]): Promise<Project | undefined> {
  const first = resolve(paths.find(isOnDisk) ?? '.');
  const start = statsOf(first)?.isDirectory() ? first : dirname(first);
  const gitRoot = gitRootOf(start);
  const folders = [...foldersUp(start, gitRoot ?? start), process.cwd()];
  const found = folders.find((folder) => existsSync(join(folder, PROJECT_FILE)));
  if (found === undefined) return undefined;
  const folder = realpathSync.native(found);
  const root = gitRootOf(folder) ?? folder;
  const inside = (path: string, key: string): string => {
    try {
      if (/^https?:/.test(path)) throw new InputError('a URL is taken only from the command line');
      const real = isWithin(root, resolve(folder, path)) ? realpathSync.native(resolve(folder, path)) : '';
      if (!isWithin(root, real) || !isOnDisk(real)) throw new InputError('the path leaves the repository');
      return relative('.', real) || '.';
    } catch (error) {
      throw new InputError(key + causeOf(error));
    }
  };

  return naming(relative('.', join(folder, PROJECT_FILE)), async () => {
    const content = readProject(inside(PROJECT_FILE, ''));
    const { rules, exemptions, ignoreMissingSchemas = false } = content;
    if (typeof ignoreMissingSchemas !== 'boolean')
      throw new InputError('ignoreMissingSchemas: must be true or false');
    const pathsAt = (key: string): string[] =>
      textsOf(content[key], key).map((path) => inside(path, `${key}: `));
    const [schemas, ...more] = pathsAt('schemas');
    if (more.length > 0) throw new InputError('schemas: must be one file');
    return {
      folder,
      root,
      configuration:
        (rules ?? exemptions ?? null) === null ? {} : await parse(JSON.stringify({ rules, exemptions })),
      exclude: textsOf(content.exclude, 'exclude'),
      crds: pathsAt('crds'),
      charts: pathsAt('charts'),
      schemas,
      schemaLocations: pathsAt('schemaLocations'),
      ignoreMissingSchemas,
    };
  });
}

function readProject(file: string): JsonObject {
  const [content = {}, ...more] = [...splitDocuments(readText(file))].flatMap(({ text, firstLine }) => {
    try {
      const { value } = parseYaml(text);
      return value === undefined || value === null ? [] : [value];
    } catch (error) {
      if (error instanceof YamlError)
        throw new InputError(`line ${firstLine + error.line}: ${error.message}`);
      throw error instanceof LimitError ? new InputError(error.message) : error;
    }
  });
  if (more.length > 0 || !isObject(content)) throw new InputError('must be one YAML map');
  const unknown = Object.keys(content).find((key) => !PROJECT_KEYS.includes(key));
  if (unknown === undefined) return content;
  const near = nearestName(unknown, PROJECT_KEYS)?.name;
  throw new InputError(`${unknown}: unknown key${near === undefined ? '' : `; did you mean "${near}"?`}`);
}

function textsOf(value: Json | undefined, key: string): string[] {
  const items = [value ?? []].flat();
  if (!items.every((item) => typeof item === 'string' && !item.includes('\0')))
    throw new InputError(`${key}: must be a text or a list of texts`);
  return items as string[];
}

async function parse(text: string): Promise<Configuration> {
  // ajv takes longer to load than a small check takes to run.
  const { ConfigurationError, parseConfiguration } = await import('../configuration/parse.js');
  try {
    return parseConfiguration(text);
  } catch (error) {
    throw error instanceof ConfigurationError ? new InputError(error.message) : error;
  }
}

async function naming<T>(file: string, read: () => Promise<T>): Promise<T> {
  try {
    return await read();
  } catch (error) {
    throw error instanceof InputError ? new InputError(`${file}: ${error.message}`) : error;
  }
}
