import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { KUSTOMIZATION_FILES } from '../../manifest/files.js';
import { isObject, stringAt } from '../../manifest/json.js';
import type { Path } from '../../manifest/path.js';
import { enter } from '../bounds.js';
import { asGap, GapError } from '../gap.js';
import { embeddedIn, itemsOf, readSources, sourceAt, type Source } from '../sources.js';
import { edited, hasEdits, type Edits } from './edits.js';
import {
  BUILTIN_PLUGIN_FIELDS,
  isBuiltin,
  KUSTOMIZATION_FIELDS,
  pathsAt,
  type Fields,
  type Role,
} from './fields.js';

const MAX_NESTING = 50;
const REMOTE = /^(git::)?([a-z][a-z0-9+.-]*:\/\/|[a-z][a-z0-9-]*@|github\.com[:/])/i;

export type Referent =
  /** `key` is its name in a generated ConfigMap or Secret. */
  | { type: 'file'; file: string; key: string }
  | { type: 'kustomization'; kustomization: Kustomization }
  | { type: 'inline'; text: string }
  | { type: 'plugins'; files: string[]; plugins: Part[] }
  | { type: 'remote'; url: string }
  | { type: 'fault'; gap: GapError };

export interface Reference {
  path: Path;
  role: Role;
  target: Referent;
}

/** A kustomization or a plugin's configuration, with all that it refers to. */
export interface Part extends Source {
  references: Reference[];
}

export interface Kustomization extends Part {
  file: string;
  folder: string;
  isComponent: boolean;
  /** Its own file, and those that a build of it reads. */
  reads: Set<string>;
  gap?: GapError;
}

export interface Kustomizations {
  /** The one in a folder, if it has one. */
  at: (folder: string) => Kustomization | undefined;
  /** One that is not written out, as Flux and Argo CD make them. */
  of: (source: Source, folder: string) => Kustomization;
  /** A kustomization as Flux or Argo CD changes it. */
  edit: (base: Kustomization, edits: Edits) => Kustomization;
}

export function openKustomizations(root: string): Kustomizations {
  const known = new Map<string, Kustomization | undefined>();
  const open = new Set<string>();

  const at = (folder: string): Kustomization | undefined => {
    if (known.has(folder)) return known.get(folder);
    open.add(folder);
    const kustomization = read(folder);
    open.delete(folder);
    known.set(folder, kustomization);
    return kustomization;
  };

  const read = (folder: string): Kustomization | undefined => {
    const name = KUSTOMIZATION_FILES.find((candidate) => existsSync(join(folder, candidate)));
    if (name === undefined) return undefined;
    const place = { file: join(folder, name) };
    const empty = { value: {}, locate: () => place };
    try {
      const { path } = enter(root, folder, name, () => place);
      const [source = empty] = readSources(path);
      // Flux has a kind of this name too.
      if (stringAt(source.value, 'apiVersion')?.startsWith('kustomize.toolkit.')) return undefined;
      if (!isObject(source.value)) throw new GapError(place, 'a kustomization must be a map');
      return of(source, folder, path);
    } catch (error) {
      return { ...of(empty, folder, place.file), gap: asGap(error) };
    }
  };

  const of = (source: Source, folder: string, file?: string): Kustomization => {
    const part = toPart(source, folder, KUSTOMIZATION_FIELDS);
    const reads = new Set([...(file === undefined ? [] : [file]), ...filesOf(part)]);
    const isComponent = stringAt(source.value, 'kind') === 'Component';
    return { ...part, file: file ?? source.locate([]).file, folder, isComponent, reads };
  };

  const toPart = (source: Source, folder: string, fields: Fields): Part => ({
    ...source,
    references: fields.flatMap(([field, role]) =>
      pathsAt(source.value, field.split('.')).map((path) => {
        try {
          return { path, role, target: resolve(sourceAt(source, ...path), role, folder) };
        } catch (error) {
          return { path, role, target: { type: 'fault', gap: asGap(error) } };
        }
      }),
    ),
  });

  const resolve = (entry: Source, role: Role, folder: string): Referent => {
    const refuse = (reason: string): GapError => new GapError(entry.locate([]), reason);
    if (typeof entry.value !== 'string') throw refuse('not a path');
    const toPlugins = (sources: Source[], files: string[]): Referent => ({
      type: 'plugins',
      files,
      plugins: sources.map((source) =>
        toPart(source, folder, isBuiltin(source) ? BUILTIN_PLUGIN_FIELDS : []),
      ),
    });
    const isInline = /\n|^\s*\{/.test(entry.value);
    if (isInline && role === 'patch') return { type: 'inline', text: entry.value };
    if (isInline && role === 'plugin') return toPlugins(embeddedIn(entry), []);

    const split = role === 'generated' ? entry.value.indexOf('=') : -1;
    const written = entry.value.slice(split + 1);
    if (REMOTE.test(written)) return { type: 'remote', url: written };
    const { path, isFolder } = enter(root, folder, written, () => entry.locate([]));
    if (!isFolder && role === 'plugin') return toPlugins(readSources(path), [path]);
    if (!isFolder && role === 'component') throw refuse('a component must be a folder');
    if (!isFolder)
      return { type: 'file', file: path, key: split < 0 ? basename(written) : entry.value.slice(0, split) };

    if (role !== 'resource' && role !== 'component' && role !== 'plugin')
      throw refuse('a folder, where a file is needed');
    if (open.has(path)) throw refuse('the kustomization includes itself');
    if (open.size > MAX_NESTING) throw refuse(`kustomizations nest deeper than the limit of ${MAX_NESTING}`);
    const kustomization = at(path);
    if (kustomization === undefined) throw refuse('the folder has no kustomization.yaml');
    if (role !== 'plugin') return { type: 'kustomization', kustomization };
    // A build could change a plugin's paths after they were vetted, so they are taken as they are written.
    return toPlugins(resourcesOf(kustomization).flatMap(readSources), [...kustomization.reads]);
  };

  const edit = (base: Kustomization, edits: Edits): Kustomization =>
    hasEdits(edits) && base.gap === undefined ? of(edited(base, edits), base.folder, base.file) : base;

  return { at, of, edit };
}

function filesOf({ references }: Part): string[] {
  return references.flatMap(({ target }) => {
    if (target.type === 'plugins') return [...target.files, ...target.plugins.flatMap(filesOf)];
    if (target.type === 'kustomization') return [...target.kustomization.reads];
    return target.type === 'file' ? [target.file] : [];
  });
}

/** A kustomization and all that it includes, each once, in the order in which they apply. */
export function withIncluded(
  kustomization: Kustomization,
  found = new Set<Kustomization>(),
): Set<Kustomization> {
  for (const { target } of kustomization.references) {
    if (target.type === 'kustomization' && !found.has(target.kustomization))
      withIncluded(target.kustomization, found);
  }
  return found.add(kustomization);
}

/** The files that hold whole objects. */
export function resourcesOf(kustomization: Kustomization): string[] {
  const files = [...withIncluded(kustomization)].flatMap(({ references }) =>
    references.flatMap(({ role, target }) =>
      role === 'resource' && target.type === 'file' ? [target.file] : [],
    ),
  );
  return [...new Set(files)];
}

/** The folders that its own patches lie in. */
export function patchFoldersOf({ references }: Kustomization): string[] {
  return references.flatMap(({ role, target }) =>
    role === 'patch' && target.type === 'file' ? [dirname(target.file)] : [],
  );
}

/** The folder that `helmCharts` takes its charts from, as it is written. */
export function chartHomeOf(kustomization: Kustomization): string {
  return stringAt(kustomization.value, 'helmGlobals', 'chartHome') ?? 'charts';
}

export function helmChartsOf(kustomization: Kustomization): Source[] {
  return itemsOf(kustomization, 'helmCharts');
}
