// The YAML keys that a template may print, nested by their indentation, each with its line.
import { MAX_DEPTH } from '../manifest/limits.js';
import { ANY_KEY, is, type Operands, type Printout, type Piece } from './operand.js';
import type { TemplateLine } from './template-syntax.js';
import type { Flow } from './value-flow.js';

/** Where an action prints something that is not known before the chart is rendered. */
export interface Blank {
  operands: Operands;
  /** In the template itself, though a helper may do the printing. */
  source: TemplateLine;
}

export interface TemplateKey {
  source: TemplateLine;
  /** What follows the colon, with BLANK for each blank. */
  rest: string;
  /** Those that may print its value, or a part of it. */
  blanks: Blank[];
  /** Under ITEM the items of a list, and under ANY_KEY the keys that are computed. */
  children: Map<string, TemplateKey[]>;
}

export const ITEM = '\u0001';
const BLANK = '\uE000';

const KEY = /^("[^"]*"|'[^']*'|[^\s#"'{[][^#]*?):(?=\s|$)/;
const STEPS_PER_LINE = 12;
const MAX_LINE_LENGTH = 2000;

/** A key or list item to which later lines may still add. */
interface Open {
  key: TemplateKey;
  column: number;
  isItem: boolean;
  outer?: Open;
}

/** The line being written. It is never changed, so that each branch can start from the same one. */
interface Cursor {
  open: Open;
  text: string;
  blanks: readonly Blank[];
  /** Set once the line has more than white space. */
  source?: TemplateLine;
  skipsSpace?: boolean;
}

interface Frame {
  indent: number;
  /** The action that is printing, and the last such in the template itself. */
  action: TemplateLine;
  own: TemplateLine;
  depth: number;
}

/** Gives the top of each document. */
export function templateKeys(flow: Flow, template: string, output: Printout): TemplateKey[] {
  const documents: TemplateKey[] = [];
  const newDocument = (source: TemplateLine): Open => {
    const key = newKey(source);
    documents.push(key);
    return { key, column: -1, isItem: false };
  };

  const endLine = (cursor: Cursor): Open => {
    const { open, text, source } = cursor;
    if (source === undefined) return open;
    flow.spend(
      STEPS_PER_LINE +
        (text.length >> 4) +
        (cursor.blanks.length > 0 ? cursor.blanks.length + (open.column >> 4) : 0),
    );
    return text.startsWith('---') ? newDocument(source) : addLine(cursor, source);
  };

  const writeText = (
    start: Cursor,
    text: string,
    sourceOf: (line: number) => TemplateLine,
    indent: number,
  ): Cursor => {
    let cursor = start;
    for (const [line, whole] of text.split('\n').entries()) {
      flow.spend(1 + (whole.length >> 6));
      if (line > 0 && !cursor.skipsSpace)
        cursor = { open: endLine(cursor), text: ' '.repeat(indent), blanks: [] };
      const part = cursor.skipsSpace ? whole.trimStart() : whole;
      if (part === '' || cursor.text.length > MAX_LINE_LENGTH) continue;
      const source = cursor.source ?? (part.trim() === '' ? undefined : sourceOf(line));
      cursor = { ...cursor, text: cursor.text + part.slice(0, MAX_LINE_LENGTH), source, skipsSpace: false };
    }
    return cursor;
  };

  /** Every branch is written out, and what follows continues the last that wrote anything. */
  const writeAny = (start: Cursor, branches: (() => Cursor)[]): Cursor => {
    const ends = branches.map((write) => write()).filter((end) => end !== start);
    for (const end of ends.slice(0, -1)) endLine(end);
    const last = ends.at(-1) ?? start;
    // After an `if` within a line, the line's text is no longer known.
    const isInline = branches.length > 1 && last !== start && start.source && last.source === start.source;
    return isInline && last.text.trim() !== start.text.trim() ? { ...last, text: last.text + BLANK } : last;
  };

  const writeOutput = (start: Cursor, { pieces, indent, isTrimmed }: Printout, frame: Frame): Cursor => {
    const padded = writeText(start, ' '.repeat(indent), () => frame.action, 0);
    const inner = { ...frame, indent: frame.indent + indent };
    if (!isTrimmed) return write(padded, pieces, inner);
    return { ...write({ ...padded, skipsSpace: true }, pieces, inner), skipsSpace: false };
  };

  const writePrint = (start: Cursor, operands: Operands, frame: Frame): Cursor => {
    const unknown = operands.filter((operand) => typeof operand !== 'string' && operand.type !== 'output');
    const blank = (): Cursor => {
      const cursor = writeText(start, BLANK, () => frame.action, 0);
      flow.spend(cursor.blanks.length);
      return { ...cursor, blanks: [...cursor.blanks, { operands: unknown, source: frame.own }] };
    };
    return writeAny(start, [
      ...operands
        .filter((operand) => typeof operand === 'string')
        .map((text) => () => writeText(start, text, () => frame.action, frame.indent)),
      ...(unknown.length > 0 ? [blank] : []),
      ...operands.filter(is('output')).map((inner) => () => writeOutput(start, inner, frame)),
    ]);
  };

  const write = (start: Cursor, pieces: readonly Piece[], outer: Frame): Cursor => {
    if (outer.depth > MAX_DEPTH) return start;
    const frame = { ...outer, depth: outer.depth + 1 };
    flow.spend(pieces.length);
    return pieces.reduce((cursor, piece) => {
      if (piece.keyword === 'text') {
        const sourceOf = (line: number): TemplateLine => ({
          template: piece.template,
          line: piece.line + line,
        });
        return writeText(cursor, piece.text, sourceOf, frame.indent);
      }
      if (piece.keyword === 'choice') {
        return writeAny(
          cursor,
          piece.branches.map((branch) => () => write(cursor, branch, frame)),
        );
      }
      const action = piece.source ?? frame.action;
      return writePrint(cursor, piece.operands, {
        ...frame,
        action,
        own: action.template === template ? action : frame.own,
      });
    }, start);
  };

  const top = { template, line: 1 };
  const start = { open: newDocument(top), text: '', blanks: [] };
  endLine(writeOutput(start, output, { indent: 0, action: top, own: top, depth: 0 }));
  return documents;
}

/** A key as YAML reads it: without its quotes, and `y` or `off` as a boolean. */
export function readKey(written: string): string {
  if (/^(y|yes|on)$/i.test(written)) return 'true';
  return /^(n|no|off)$/i.test(written) ? 'false' : written.replace(/^["']|["']$/g, '');
}

function newKey(source: TemplateLine, rest = ''): TemplateKey {
  return { source, rest, blanks: [], children: new Map() };
}

/** A list's items may stand in the same column as its key. */
function holderOf(open: Open, column: number, isItem: boolean): Open {
  let at = open;
  while (at.outer !== undefined && (at.column > column || (at.column === column && (at.isItem || !isItem)))) {
    at = at.outer;
  }
  return at;
}

function addLine({ open: before, text, blanks }: Cursor, source: TemplateLine): Open {
  let open = before;
  const add = (name: string, column: number, rest?: string): void => {
    const isItem = name === ITEM;
    const outer = holderOf(open, column, isItem);
    open = { key: newKey(source, rest), column, isItem, outer };
    const { children } = outer.key;
    children.getOrInsert(name, []).push(open.key);
  };

  let content = text.trim();
  const columnOf = (): number => text.trimEnd().length - content.length;
  if (content.startsWith('#')) return open;
  for (; /^-(\s|$)/.test(content); content = content.slice(1).trimStart()) add(ITEM, columnOf());

  const [whole, name] = KEY.exec(content) ?? [];
  if (whole !== undefined && name !== undefined) {
    add(name.includes(BLANK) ? ANY_KEY : readKey(name), columnOf(), content.slice(whole.length).trim());
    open.key.blanks.push(...blanks);
  } else if (open !== before) {
    open.key.rest = content;
    open.key.blanks.push(...blanks);
  } else {
    // An action alone on its line may print entries or items at any indentation, so the keys above it stay open.
    for (const holder of new Set([true, false].map((isItem) => holderOf(open, columnOf(), isItem)))) {
      holder.key.blanks.push(...blanks);
    }
  }
  return open;
}
