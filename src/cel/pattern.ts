import { createRequire } from 'node:module';
import type * as re2js from 're2js';
import { NotRunError, type Budget } from './budget.js';

const MAX_LENGTH = 10_000;
const MAX_INSTRUCTIONS = 50_000;
const STEPS_PER_INSTRUCTION = 40;
const STEPS_PER_UNICODE_CLASS = 3000;
const STEPS_PER_FOLDED_RANGE = 60_000;

/** An RE2 expression, as Go reads it. */
export interface Pattern {
  source: string;
  /** The steps that compiling takes. This and `compiled` are set on first use. */
  cost?: number;
  /** Null if it is no expression. */
  compiled?: re2js.RE2JS | null;
}

export function matches(pattern: Pattern, text: string, budget: Budget): boolean {
  // `test` would keep up to 8 MB of states for each pattern.
  return prepare(pattern, text, budget).matcher(text).find();
}

export function findAll(pattern: Pattern, text: string, most: number, budget: Budget): string[] {
  const compiled = prepare(pattern, text, budget);
  const matcher = compiled.matcher(text);
  const found: string[] = [];
  for (let end = -1; found.length < most && matcher.find(); end = matcher.end()) {
    // Each search may read the text to its end.
    budget.spend(20 + compiled.programSize() * (text.length - matcher.start()));
    // Go skips an empty match that touches the one before.
    if (matcher.end() > end) found.push(matcher.group() ?? '');
  }
  return found;
}

// What other dialects have and RE2 lacks: looking around, references, possessive and large repeats, odd escapes.
const FOREIGN = /\(\?[^:]|\\[^dDsSwWbBAzfnrtv]|[*+?}]\+|[{,]\d{4}|\[/;
/** An escaped sign, or a plain class. Either may hold what would look foreign outside it. */
const LITERAL = /\\[\W_]|\[(?!\^\])(?:[^\]\\]|\\[\W_dDsSwWfnrtv]|\\x[\da-fA-F]{2}){1,200}\]/g;
/** Flags at the start of the pattern or of a group. JavaScript has none in this form. */
const FLAGS = /(?<=^\^?|(?<!\\)\()\(\?[imsU]+\)(?![*+?{])/g;

/** Whether Go surely refuses it. Only a pattern that looks odd is compiled, since a CRD may have hundreds. */
export function isInvalidPattern(source: string, budget: Budget): boolean {
  // The names of Unicode classes depend on the version of Go.
  if (source.length > MAX_LENGTH || /\\p/i.test(source)) return false;
  const rest = source.replace(FLAGS, '');
  if (!FOREIGN.test(rest.replace(LITERAL, 'a')) && isJavaScriptPattern(rest)) return false;
  return budget.trySpend(compilingCost(source)) && compile(source) === null;
}

// It is only parsed, never run.
function isJavaScriptPattern(source: string): boolean {
  try {
    return Boolean(new RegExp(source));
  } catch {
    return false;
  }
}

function prepare(pattern: Pattern, text: string, budget: Budget): re2js.RE2JS {
  budget.spendOnce(pattern, () => (pattern.cost ??= compilingCost(pattern.source)));
  if (pattern.compiled === undefined) pattern.compiled = compile(pattern.source);
  if (pattern.compiled === null) throw new NotRunError('its pattern is not valid');
  budget.spend(10 + (pattern.compiled.programSize() * text.length) / 2);
  return pattern.compiled;
}

function compile(source: string): re2js.RE2JS | null {
  // Loaded on first use: most runs of the CLI meet no pattern.
  const { RE2JS, RE2JSException } = createRequire(import.meta.filename)('re2js') as typeof re2js;
  try {
    return RE2JS.compile(source);
  } catch (error) {
    if (error instanceof RE2JSException) return null;
    throw error;
  }
}

// Compiling cannot be interrupted, and a few characters can ask for seconds of it.
function compilingCost(source: string): number {
  const instructions = source.length > MAX_LENGTH ? Infinity : instructionsOf(source);
  if (instructions > MAX_INSTRUCTIONS) return Infinity;
  const count = (part: RegExp): number => source.match(part)?.length ?? 0;
  const foldedRanges = /\(\?[a-zU]*i/.test(source) ? count(/-(\\x\{|[^\0-\xff])/g) : 0;
  return (
    2000 +
    instructions * STEPS_PER_INSTRUCTION +
    count(/\\p/gi) * STEPS_PER_UNICODE_CLASS +
    foldedRanges * STEPS_PER_FOLDED_RANGE
  );
}

const TOKEN =
  /\\Q.*?(?:\\E|$)|\\[pPx]\{\w*\}|\\.|\[\^?\]?(?:\[:\^?[a-z]+:\]|\\.|[^\]\\])*?(?:\]|$)|\(\?[-a-zU]*\)|\{(\d+)(?:,(\d*))?\}|./gs;

/** About how large the program is once each `{n,m}` is written out. */
function instructionsOf(source: string): number {
  const outer: number[] = [];
  let [total, last] = [0, 0];
  for (const [token, least, most] of source.matchAll(TOKEN)) {
    if (least !== undefined) {
      const repeated = (last + 1) * Math.max(Number(least), Number(most ?? 0), 1);
      [total, last] = [total - last + repeated, repeated];
    } else if (token === '(') {
      outer.push(total);
      [total, last] = [2, 0];
    } else if (token === ')') {
      [total, last] = [(outer.pop() ?? 0) + total, total];
    } else {
      total += token.startsWith('\\Q') ? token.length : 1;
      // Flags and an empty quotation leave what came before them open to a repeat.
      if (!/^([*+?]|\(\?.*|\\Q\\E)$/.test(token)) last = 1;
    }
  }
  return outer.reduce((sum, part) => sum + part, total);
}
