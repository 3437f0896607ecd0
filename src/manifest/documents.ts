import { withoutHelmReports } from './helm-output.js';
import { isObject, parseJson, stringAt, type Json, type JsonObject } from './json.js';
import { LimitError } from './limits.js';
import { isInCrdsFolder, toManifest, type Document, type Place, type Unreadable } from './manifest.js';
import { lineOf, mayLackColon, pathsOf, type SourceMap } from './source-map.js';
import type { Path } from './path.js';
import { sourceMapOf, parseYaml, YamlError, type ParsedYaml } from './yaml.js';

export interface ReadOptions {
  file?: string;
  template?: string;
  maxNodes?: number;
  /** A release record holds only manifests, with none of what Helm prints around them. */
  isRecord?: boolean;
  parse?: typeof parseYaml;
}

/** One document, unparsed. */
export interface Chunk {
  text: string;
  firstLine: number;
}

const SEPARATOR = '---';
const PREAMBLE_LINE = /[ \t]*(?:[#%][^\n]*)?(?:\n|$)/y;
const SOURCE_COMMENT = '# Source: ';
const JSON_START = /^\s*\{\s*"/;
const JSON_JOINT = /\}\s*\{/;
// A string is matched only to pass over it.
const STRING_OR_JOINT = /"[^"\\]*(?:\\.[^"\\]*)*"?|(\})(?=\s*\{)/g;

/** Reads a YAML or JSON stream one document at a time. A broken document does not hide the others. */
export function* readDocuments(text: string, options: ReadOptions = {}): Generator<Document> {
  let template = options.template;
  let wasEmpty = false;
  for (const chunk of splitDocuments(text, options.isRecord)) {
    const preamble = readPreamble(chunk.text);
    // Helm names a file of crds/ once, however many documents it holds.
    template = preamble.template ?? (wasEmpty || isInCrdsFolder(template) ? template : options.template);
    // After two separators in a row, Helm leaves its comment above the second.
    wasEmpty = preamble.isAll && preamble.template !== undefined;
    if (preamble.isAll) continue;
    const place = { file: options.file, line: chunk.firstLine + preamble.lines, template };
    let parsed: ParsedYaml;
    try {
      parsed = (options.parse ?? parseYaml)(chunk.text, options.maxNodes);
    } catch (error) {
      yield unreadable(error, chunk, place);
      continue;
    }
    yield* toDocuments(parsed, chunk, place);
  }
}

// To YAML a lone CR ends a line. Files joined with `cat` keep their byte order marks.
function normalise(text: string): string {
  const lines = text.includes('\r') ? text.replace(/\r\n?/g, '\n') : text;
  return lines.includes('\uFEFF') ? lines.replace(/^\uFEFF/gm, '') : lines;
}

/** Splits a stream where Helm and kubectl do, and leaves out what Helm prints around manifests. */
export function* splitDocuments(saved: string, isRecord = false): Generator<Chunk> {
  const text = isRecord ? normalise(saved) : withoutHelmReports(normalise(saved));
  let firstLine = 1;
  for (const document of splitJsonStream(text) ?? splitAtSeparators(text)) {
    yield { text: document, firstLine };
    for (let at = document.indexOf('\n'); at >= 0; at = document.indexOf('\n', at + 1)) firstLine++;
  }
}

// Helm splits at any line that starts with the separator, whatever follows it.
function* splitAtSeparators(text: string): Generator<string> {
  let start = text.startsWith(SEPARATOR) ? SEPARATOR.length : 0;
  for (;;) {
    const end = text.indexOf(`\n${SEPARATOR}`, start) + 1;
    yield text.slice(start, end === 0 ? undefined : end);
    if (end === 0) return;
    start = end + SEPARATOR.length;
  }
}

// jq and `kubectl --output json` print objects one after another, and kubectl reads them.
function splitJsonStream(text: string): string[] | undefined {
  if (!JSON_START.test(text) || !JSON_JOINT.test(text) || text.includes(`\n${SEPARATOR}`)) return undefined;
  const starts = [0];
  for (const { 1: joint, index } of text.matchAll(STRING_OR_JOINT)) if (joint) starts.push(index + 1);
  const documents = starts.map((start, at) => text.slice(start, starts[at + 1]));
  return parseJson(documents[0] ?? '') === undefined ? undefined : documents;
}

/** Measures the blank lines, comments and directives above a document's content. */
function readPreamble(text: string): { lines: number; isAll: boolean; template?: string } {
  let template: string | undefined;
  let lines = 0;
  for (let at = 0; at < text.length; lines++) {
    PREAMBLE_LINE.lastIndex = at;
    const line = PREAMBLE_LINE.exec(text)?.[0];
    if (line === undefined) return { lines, isAll: false, template };
    if (line.startsWith(SOURCE_COMMENT)) template ??= line.slice(SOURCE_COMMENT.length).trim();
    at += line.length;
  }
  return { lines, isAll: true, template };
}

function unreadable(error: unknown, chunk: Chunk, place: Place): Unreadable {
  if (error instanceof LimitError) return { status: 'limit', reason: error.message, place };
  if (!(error instanceof YamlError)) throw error;
  const line = chunk.firstLine + error.line;
  return { status: 'unreadable', reason: error.message + adviceOn(chunk.text), place: { ...place, line } };
}

function adviceOn(broken: string): string {
  if (broken.includes('{{')) return '; if this is a template, check its rendered output';
  // Text that is copied from a web page has them, and no editor shows them.
  return /^[ -]*\u00a0|:\u00a0/m.test(broken) ? '; replace its no-break spaces (U+00A0) with plain ones' : '';
}

function* toDocuments({ value, sourceMap }: ParsedYaml, chunk: Chunk, place: Place): Generator<Document> {
  let known = sourceMap;
  const whole = (): SourceMap => (known ??= sourceMapOf(chunk.text));

  function* visit(object: Json | undefined, at: Path, own = sourceMap): Generator<Document> {
    if (object === undefined || object === null) return;
    if (isObject(object) && isList(object)) {
      for (const [index, item] of (Array.isArray(object.items) ? object.items : []).entries()) {
        const itemMap = own?.children?.get('items')?.children?.get(index) ?? { line: 0 };
        yield* visit(withListType(item, object), [...at, 'items', index], itemMap);
      }
      return;
    }
    const manifest = isObject(object) ? toManifest(object, place) : undefined;
    if (manifest === undefined) {
      yield notAManifest(object, place);
      return;
    }
    manifest.locate = (path) => ({ line: chunk.firstLine + lineOf(whole(), [...at, ...path]) });
    manifest.mayLackColon = (path) => mayLackColon(whole(), [...at, ...path]);
    if (own !== undefined) {
      manifest.repeatedKeys = pathsOf('repeatedKeys', own);
      manifest.booleanKeys = pathsOf('booleanKeys', own);
    }
    yield manifest;
  }
  yield* visit(value, []);
}

function isList(object: JsonObject): boolean {
  const kind = stringAt(object, 'kind') ?? '';
  if (object.items === undefined) return kind === 'List';
  return kind.endsWith('List') && (object.items === null || Array.isArray(object.items));
}

// The items of a typed list, such as ConfigMapList, may leave out their type.
function withListType(item: Json, list: JsonObject): Json {
  if (!isObject(item) || item.kind !== undefined || item.apiVersion !== undefined) return item;
  return { ...item, apiVersion: list.apiVersion, kind: stringAt(list, 'kind')?.slice(0, -'List'.length) };
}

function notAManifest(value: Json, place: Place): Unreadable {
  if (Array.isArray(value) && value.some((item) => isObject(item) && toManifest(item) !== undefined)) {
    return { status: 'unreadable', reason: 'a bare list of objects; wrap it in "kind: List"', place };
  }
  // A values file may have a `kind`, and Chart.yaml has an `apiVersion`. Neither has `metadata` beside it.
  if (isObject(value) && isObject(value.metadata) && (value.kind ?? value.apiVersion) !== undefined) {
    const missing = stringAt(value, 'kind') === undefined ? 'kind' : 'apiVersion';
    return { status: 'unreadable', reason: `the object has no ${missing}`, place };
  }
  return { status: 'other', reason: 'not a Kubernetes object: it has no apiVersion and kind', place };
}
