// What an expression of a template may give. Templates are followed without values, through all branches at once.
import type { Chart } from '../helm/release.js';
import type { TemplateLine, Text } from './template-syntax.js';

/** One thing that an expression may give. A string is a literal. An expression has a list of them, empty for nil. */
export type Operand = string | Usage | TemplateCollection | Printout | Derived | Files;
export type Operands = readonly Operand[];

interface Container {
  /** What templates have put in it with `set` or `dict`. What has a computed key or index is under ANY_KEY. */
  entries: Map<string, Operands>;
  /** The maps that were merged into it. */
  merged: Operands;
}

/** One of the release's values, and how the templates use it. */
export interface Usage extends Container {
  type: 'usage';
  /** ANY_KEY stands for every key or item. */
  path: readonly string[];
  children: Map<string, Usage>;
  /** Printed, so that every key below it is used. */
  whole: boolean;
  /** Ranged over, so that each of its own keys is used. */
  ranged: boolean;
  /** Given to a template that is not at hand, such as a library chart's, which may read below it. */
  handedOn: boolean;
}

/** A map or list that a template made, or the context that Helm gives to a chart's templates. */
export interface TemplateCollection extends Container {
  type: 'collection' | 'context';
  /** The items of a list whose length is known. */
  items?: readonly Operands[];
}

/** Text that is not printed yet. What it holds is used only once it is, as `fromYaml` may take it apart again. */
export interface Printout {
  type: 'output';
  pieces: readonly Piece[];
  /** The spaces that go before each of its lines. */
  indent: number;
  /** The white space at its start is left out. */
  isTrimmed?: boolean;
}

export type Piece =
  | Text
  | { keyword: 'print'; operands: Operands; source?: TemplateLine }
  | {
      keyword: 'choice';
      branches: readonly (readonly Piece[])[];
      /** What `if`, `with` or `range` looks at. The branches are then its body and its `else`. */
      test?: { operands: Operands; isLoop: boolean };
    };

/** A function or literal in a template, with what it was given. */
export interface TemplateCall {
  name: string;
  args: readonly Operands[];
  at: TemplateLine;
}

/** The result of a function that is not followed. */
export interface Derived {
  type: 'derived';
  from: Operands;
  /** Parts that the result is known to hold, if it is a string. */
  fragments?: readonly string[];
}

/** Those of a chart's files whose names start with one of the prefixes. */
export interface Files {
  type: 'files';
  chart: Chart;
  prefixes: readonly string[];
}

export const ANY_KEY = '\0';

export const UNKNOWN: Derived = { type: 'derived', from: [] };

export function newUsage(path: readonly string[]): Usage {
  const use = { whole: false, ranged: false, handedOn: false };
  return { type: 'usage', path, children: new Map(), entries: new Map(), merged: [], ...use };
}

export function childOf(usage: Usage, key: string): Usage {
  let child = usage.children.get(key);
  if (child === undefined) usage.children.set(key, (child = newUsage([...usage.path, key])));
  return child;
}

export function collectionOf(
  entries: Iterable<[string, Operands]>,
  merged: Operands = [],
): TemplateCollection {
  return { type: 'collection', entries: new Map(entries), merged };
}

export function printed(operands: Operands): Printout {
  return { type: 'output', pieces: [{ keyword: 'print', operands }], indent: 0 };
}

export function isContainer(operand: Operand): operand is Usage | TemplateCollection {
  return typeof operand !== 'string' && 'entries' in operand;
}

export function is<T extends Exclude<Operand, string>['type']>(
  type: T,
): (operand: Operand) => operand is Exclude<Operand, string> & { type: T } {
  return (operand): operand is Exclude<Operand, string> & { type: T } =>
    typeof operand !== 'string' && operand.type === type;
}

export function union(lists: readonly Operands[]): Operands {
  return lists.length === 1 ? (lists[0] as Operands) : [...new Set(lists.flat())];
}
