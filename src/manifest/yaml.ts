import { load, YAMLException, type LoadOptions } from 'js-yaml';
import { GO_SCHEMA, SPECIAL_WORD, WARY_SCHEMA } from './go-scalars.js';
import { mayBeMisread, respell, withoutMarks } from './go-spellings.js';
import type { Json } from './json.js';
import { LimitError, MAX_DEPTH, tooDeep } from './limits.js';
import { recordSourceMap, type SourceMap } from './source-map.js';

const MAX_ALIAS_GROWTH = 10;
const MAX_ALIAS_NODES = 1_000_000;

/** Says where YAML is broken without quoting it: js-yaml's own reasons can hold an alias or tag name. */
export class YamlError extends Error {
  /** Counted from 0. */
  readonly line: number;

  constructor(message: string, line: number) {
    super(message);
    this.line = line;
  }
}

const CAUSES: readonly [reason: string, cause: string][] = [
  ['tab characters', 'a tab is used for indentation'],
  ['bad indentation', 'bad indentation, or a value that needs quotes'],
  ['unidentified alias', 'an alias has no anchor'],
  ['unexpected end of the', 'a quote or bracket is never closed'],
  ['null byte', 'it holds NUL bytes, so it is not UTF-8 text'],
  ['the stream contains non-printable', 'it holds a control character'],
  ['duplicated mapping key', 'a key is given twice'],
];

export function explainYamlError(error: YAMLException): YamlError {
  const cause = CAUSES.find(([reason]) => error.reason.startsWith(reason))?.[1];
  const line = (error.mark as YAMLException['mark'] | undefined)?.line ?? 0;
  return new YamlError(cause === undefined ? 'not valid YAML' : `not valid YAML: ${cause}`, line);
}

export interface ParsedYaml {
  value: Json | undefined;
  /** Present when a key may be given twice or be a boolean, which only a source map can show. */
  sourceMap?: SourceMap;
}

/** Reads one document. Throws a YamlError or a LimitError. */
export function parseYaml(text: string, maxNodes = Infinity): ParsedYaml {
  try {
    const parsed = parseWithoutSourceMap(text, maxNodes) ?? parseWithSourceMap(text, maxNodes);
    if (mayHaveAlias(text)) refuseAliasBomb(parsed.value, text.length);
    return parsed;
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    if (error.reason.startsWith('nesting exceeded')) throw tooDeep();
    if (error.reason.startsWith('merge keys exceeded')) throw tooManyAliases();
    throw explainYamlError(error);
  }
}

export function sourceMapOf(text: string): SourceMap {
  return parseWithSourceMap(text, Infinity).sourceMap;
}

/** Gives nothing where the order or spelling of keys matters, which only the slower parse sees. */
function parseWithoutSourceMap(text: string, maxNodes: number): ParsedYaml | undefined {
  if (mayBeMisread(text)) return undefined;
  try {
    return { value: run(text, maxNodes, { schema: WARY_SCHEMA }) };
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    if (error.reason === 'duplicated mapping key' || error.reason === SPECIAL_WORD) return undefined;
    if (respell(text) !== text) return undefined;
    throw error;
  }
}

function parseWithSourceMap(written: string, maxNodes: number): Required<ParsedYaml> {
  const text = respell(written);
  // A source map takes much memory, so the document is held to the limit first.
  if (text.length > maxNodes) run(text, maxNodes, { json: true });
  const { listener: record, sourceMap } = recordSourceMap();
  const unmarkAndRecord: typeof record = (event, state) => {
    if (event === 'close' && typeof state.result === 'string') state.result = withoutMarks(state.result);
    record(event, state);
  };
  const listener = text === written ? record : unmarkAndRecord;
  return { value: run(text, Infinity, { json: true, listener }), sourceMap };
}

function run(text: string, maxNodes: number, options: LoadOptions): Json | undefined {
  const limits = { maxDepth: MAX_DEPTH, maxTotalMergeKeys: aliasBudget(text.length) };
  const counter = text.length > maxNodes ? { listener: countNodes(maxNodes) } : {};
  return load(text, { schema: GO_SCHEMA, ...limits, ...counter, ...options }) as Json | undefined;
}

function countNodes(maxNodes: number): (event: string) => void {
  let nodes = 0;
  return (event) => {
    if (event === 'open' && ++nodes > maxNodes) {
      throw new LimitError(`a document has more than the limit of ${maxNodes} YAML nodes`);
    }
  };
}

function aliasBudget(length: number): number {
  return Math.min(length * MAX_ALIAS_GROWTH, length + MAX_ALIAS_NODES);
}

function tooManyAliases(): LimitError {
  return new LimitError(
    `YAML aliases expand past the limit of ${MAX_ALIAS_GROWTH} nodes a character or ${MAX_ALIAS_NODES} added nodes`,
  );
}

// Most CRDs hold both `&` and `*`, in rules and patterns. An anchor and its alias also go on with the same character.
export function mayHaveAlias(text: string): boolean {
  const after = (sign: string): Set<string> => {
    const characters = new Set<string>();
    for (let at = text.indexOf(sign); at >= 0; at = text.indexOf(sign, at + 1))
      characters.add(text.charAt(at + 1));
    return characters;
  };
  const anchors = after('&');
  return anchors.size > 0 && [...after('*')].some((first) => anchors.has(first) && !' \n'.includes(first));
}

// An alias is a shared reference, cheap to parse. Whatever walks the result pays for every use.
function refuseAliasBomb(root: Json | undefined, length: number): void {
  let budget = aliasBudget(length);
  const visit = (value: Json | undefined, depth: number): void => {
    if (--budget < 0) throw tooManyAliases();
    if (typeof value !== 'object' || value === null) return;
    if (depth > MAX_DEPTH) throw tooDeep();
    if (Array.isArray(value)) for (const item of value) visit(item, depth + 1);
    else for (const key in value) visit(value[key], depth + 1);
  };
  visit(root, 0);
}
