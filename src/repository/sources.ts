import { nodesOf, pathOf } from '../templates/value-tree.js';
import { splitDocuments } from '../manifest/documents.js';
import { causeOf, InputError, readBytes, readText } from '../manifest/files.js';
import { arrayAt, isObject, stringAt, valueAt, type Json } from '../manifest/json.js';
import { LimitError } from '../manifest/limits.js';
import { memoise } from '../manifest/memoise.js';
import { lineOf, type SourceMap } from '../manifest/source-map.js';
import type { Path } from '../manifest/path.js';
import { sourceMapOf, parseYaml, YamlError } from '../manifest/yaml.js';
import type { FilePlace } from '../manifest/manifest.js';
import { GapError } from './gap.js';

/** Something that an author wrote: an object, a patch, or values. */
export interface Source {
  value: Json | undefined;
  /** Where a path stands, or its nearest ancestor that is written out. */
  locate: (path: Path, isKey?: boolean) => FilePlace;
}

/** The documents of a YAML text. Throws a GapError. */
export function parseSources(text: string, atLine: (line: number) => FilePlace): Source[] {
  return [...splitDocuments(text)].flatMap(({ text: own, firstLine }) => {
    try {
      const { value } = parseYaml(own);
      let map: SourceMap | undefined;
      const locate = (path: Path): FilePlace => atLine(firstLine + lineOf((map ??= sourceMapOf(own)), path));
      return value === undefined || value === null ? [] : [{ value, locate }];
    } catch (error) {
      if (error instanceof YamlError) throw new GapError(atLine(firstLine + error.line), error.message);
      throw error instanceof LimitError ? new GapError(atLine(firstLine), error.message) : error;
    }
  });
}

export function textOfFile(file: string): string {
  try {
    return readText(file);
  } catch (error) {
    throw new GapError({ file }, causeOf(error));
  }
}

/** For a search, where another stage reports what is unreadable. */
export function bytesOf(file: string): Buffer {
  try {
    return readBytes(file);
  } catch (error) {
    if (error instanceof InputError) return Buffer.alloc(0);
    throw error;
  }
}

export function readSources(file: string): Source[] {
  return parseSources(textOfFile(file), (line) => ({ file, line }));
}

/** For a search, where another stage reports what is unreadable. */
export function orNone<T>(read: () => T[]): T[] {
  try {
    return read();
  } catch (error) {
    if (error instanceof GapError) return [];
    throw error;
  }
}

export function sourceAt({ value, locate }: Source, ...at: Path): Source {
  return { value: valueAt(value, ...at), locate: (path, isKey) => locate([...at, ...path], isKey) };
}

export function itemsOf(source: Source, ...at: string[]): Source[] {
  return arrayAt(source.value, ...at).map((_, index) => sourceAt(source, ...at, index));
}

/** The documents of YAML that is written as a string, such as an inline patch. Throws a GapError. */
export function embeddedIn({ value, locate }: Source): Source[] {
  if (typeof value !== 'string') return [];
  const [lineAt, lines] = [lineReader(), value.split('\n')];
  const keyOn = (text = ''): string => text.trim().replace(/:.*/, '');
  return parseSources(value, (line) => {
    const start = locate([]);
    // A block starts on the line after its key. A generated ConfigMap's text is a whole file, with no line.
    if (start.line === undefined) return { ...start, line };
    const inBlock = { ...start, line: start.line + line };
    // The text may be quoted, or printed by a template, and then its lines are not the file's.
    return lines.length > 1 && keyOn(lineAt(inBlock)) === keyOn(lines[line - 1]) ? inBlock : start;
  });
}

const LIST_KEYS = ['mountPath', 'name', 'containerPort', 'port', 'key', 'type', 'ip', 'topologyKey'];

interface Match {
  /** The part of the path that the source has, with the source's own list indexes. */
  path: Path;
  value: Json | undefined;
}

function follow(written: Json | undefined, result: Json | undefined, path: Path): Match {
  const own: (string | number)[] = [];
  let [value, wanted] = [written, result];
  for (const step of path) {
    wanted = valueAt(wanted, step);
    const key = typeof step === 'number' ? indexIn(value, wanted, step) : step;
    const next = valueAt(value, key);
    if (next === undefined) break;
    own.push(key);
    value = next;
  }
  return { path: own, value };
}

// Patches add, drop and reorder items, so an item is known by its merge key.
function indexIn(list: Json | undefined, item: Json | undefined, index: number): number {
  if (!Array.isArray(list)) return -1;
  const key = LIST_KEYS.find((name) => valueAt(item, name) !== undefined);
  const identity = (entry: Json | undefined): string =>
    JSON.stringify(key === undefined ? entry : (valueAt(entry, key) ?? null));
  if (index < list.length && identity(list[index]) === identity(item)) return index;
  const found = list.findIndex((entry) => identity(entry) === identity(item));
  if (found >= 0 || key === undefined) return found >= 0 ? found : index;
  // Its key may have come from a variable or a name prefix.
  const own = stringAt(list[index], key) ?? '';
  return own.includes('${') || (own !== '' && stringAt(item, key)?.includes(own)) ? index : -1;
}

/** One of the layers that were merged into a result. It starts at `at`, which is by default the root. */
export interface Layer extends Source {
  at?: Path;
}

/**
 * Finds which layer, given from the bottom up, wrote a path of the result: the last that set this very value,
 * or else the first that has most of the path.
 */
export function locateInLayers(
  layers: readonly Layer[],
  result: Json | undefined,
  path: Path,
  isKey?: boolean,
): FilePlace | undefined {
  const wanted = valueAt(result, ...path);
  let best: { depth: number; layer: Layer; path: Path } | undefined;
  for (const layer of layers) {
    const { at = [] } = layer;
    if (at.length > path.length || at.some((step, index) => step !== path[index])) continue;
    const match = follow(layer.value, valueAt(result, ...at), path.slice(at.length));
    const depth = at.length + match.path.length;
    const isSame =
      depth === path.length && !isObject(wanted) && JSON.stringify(match.value) === JSON.stringify(wanted);
    if (isSame || depth > (best?.depth ?? -1)) best = { depth, layer, path: match.path };
  }
  return best?.layer.locate(best.path, isKey);
}

/** Gives the text of a place's line, and reads each file once. */
export function lineReader(): (place: FilePlace) => string {
  const linesOf = memoise((file: string) => orNone(() => textOfFile(file).split(/\r\n?|\n/)));
  return ({ file, line }) => {
    if (line === undefined) return '';
    return linesOf(file)[line - 1] ?? '';
  };
}

/** The paths whose line sets a YAML anchor. Kustomize resolves anchors, so only the file shows them. */
export function anchorHoldersOf({ value, locate }: Source): Path[] {
  const lineAt = lineReader();
  return nodesOf(value)
    .map(pathOf)
    .filter((path) => path.length > 0 && /[:-] +&[\w.-]+(\s|$)/.test(lineAt(locate(path))));
}
