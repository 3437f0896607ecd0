// Whether the API server surely cannot compile a rule. The library cannot tell: it refuses some sound rules too.
const ESCAPE = String.raw`\\(?:[abfnrtv"'\\?${'`'}]|[xX][\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8}|[0-3][0-7]{2})`;

const quoted = (quote: string): string[] => [
  String.raw`[bB]?[rR][bB]?${quote}{3}[^]*?${quote}{3}`,
  String.raw`[bB]?[rR][bB]?${quote}[^${quote}\r\n]*${quote}`,
  String.raw`[bB]?${quote}{3}(?:[^\\]|${ESCAPE})*?${quote}{3}`,
  String.raw`[bB]?${quote}(?:[^${quote}\\\r\n]|${ESCAPE})*${quote}`,
];

const OPERAND = [
  ...quoted('"'),
  ...quoted("'"),
  String.raw`0x[\da-fA-F]+[uU]?|(?:\d*\.\d+|\d+)(?:[eE][-+]?\d+|[uU])?`,
  String.raw`(?!in\b)[A-Za-z_]\w*`,
  '`[^`]+`',
].join('|');

const TOKEN = new RegExp(String.raw`\s+|//.*|(${OPERAND})|(in|[=!<>]=|&&|\|\||[-+*/%<>!?:,.()[\]{}])`, 'y');

const CLOSING: Record<string, string | undefined> = { '(': ')', '[': ']', '{': '}' };
const PREFIXES = new Set(['!', '-', '.', '?', ',']);
const MAX_LENGTH = 20_000;

interface Token {
  text: string;
  isOperand: boolean;
}

/** What shows without knowing any types. */
export interface RuleOutline {
  /** Its characters, quotes and brackets are CEL's, and operands and operators take turns. */
  isWellFormed: boolean;
  /** The chains of fields that it selects from `self`: `self.a.b.size()` gives `a` and `b`. */
  selections: string[][];
}

export function outlineOf(source: string): RuleOutline {
  if (source.length > MAX_LENGTH) return { isWellFormed: true, selections: [] };
  const tokens: Token[] = [];
  let end = 0;
  TOKEN.lastIndex = 0;
  for (let match = TOKEN.exec(source); match !== null; match = TOKEN.exec(source)) {
    end = TOKEN.lastIndex;
    if (match[1] ?? match[2]) tokens.push({ text: match[0], isOperand: match[1] !== undefined });
  }
  return { isWellFormed: end === source.length && takeTurns(tokens), selections: selectionsIn(tokens) };
}

function takeTurns(tokens: readonly Token[]): boolean {
  const closers: string[] = [];
  let wantsOperand = true;
  let previous = '';
  for (const { text, isOperand } of tokens) {
    const closer = isOperand ? undefined : CLOSING[text];
    const closes = !isOperand && ')]}'.includes(text);
    if (closer !== undefined) closers.push(closer);
    else if (closes) {
      if (closers.pop() !== text || (wantsOperand && !'([{,'.includes(previous))) return false;
    } else if (isOperand ? !wantsOperand : wantsOperand ? !PREFIXES.has(text) : text === '!') return false;
    wantsOperand = !isOperand && !closes;
    previous = text;
  }
  return !wantsOperand && closers.length === 0;
}

function selectionsIn(tokens: readonly Token[]): string[][] {
  const textAt = (index: number): string => tokens[index]?.text ?? '';
  const selections: string[][] = [];
  for (const [start, { text }] of tokens.entries()) {
    if (text !== 'self' || textAt(start - 1) === '.' || textAt(start - 2) + textAt(start - 1) === '.?')
      continue;
    // It may be the name of a loop's variable, which then hides the object.
    if (textAt(start + 1) === ',') return [];
    const fields: string[] = [];
    for (let at = start + 1; textAt(at) === '.'; at++) {
      at += textAt(at + 1) === '?' ? 2 : 1;
      if (textAt(at + 1) === '(' || !/^\w+$/.test(textAt(at))) break;
      fields.push(unescapedName(textAt(at)));
    }
    selections.push(fields);
  }
  return selections;
}

const ESCAPES: Record<string, string> = { __: 'underscores', '.': 'dot', '-': 'dash', '/': 'slash' };
const UNESCAPES = new Map(Object.entries(ESCAPES).map(([text, name]) => [name, text]));
const RESERVED =
  /^(true|false|null|in|as|break|const|continue|else|for|function|if|import|let|loop|package|namespace|return|var|void|while)$/;

/** The name by which a rule selects a field. */
export function escapedName(field: string): string {
  return RESERVED.test(field)
    ? `__${field}__`
    : field.replace(/__|[-./]/g, (part) => `__${ESCAPES[part] ?? ''}__`);
}

function unescapedName(name: string): string {
  return name.replace(
    /__([a-z]+)__/g,
    (all, word: string) => UNESCAPES.get(word) ?? (RESERVED.test(word) ? word : all),
  );
}
