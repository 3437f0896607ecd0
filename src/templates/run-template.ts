// Runs a template through all of its branches at once.
import { LimitError, MAX_DEPTH } from '../manifest/limits.js';
import {
  ANY_KEY,
  is,
  isContainer,
  union,
  type TemplateCall,
  type TemplateCollection,
  type Operands,
  type Printout,
  type Piece,
} from './operand.js';
import { derived, keysOf, test } from './template-functions.js';
import type { TemplateAction, Pipeline, Statement, TemplateLine, Term } from './template-syntax.js';
import type { Flow } from './value-flow.js';
import { assign, blockIn, eitherOf, lookUp, type Scope } from './scope.js';

const MAX_UNROLLED_ITEMS = 16;

export interface TemplateRuntime {
  flow: Flow;
  call: (name: string, args: Operands[]) => Operands;
  /** The call that gave each result, by the identity of the result's array. */
  calls: WeakMap<Operands, TemplateCall>;
  /** The action under way. */
  at: TemplateLine;
  /** How deep the blocks, parentheses and templates under way are nested. */
  depth: number;
}

export function runTemplate(
  runtime: TemplateRuntime,
  body: readonly Statement[],
  context: Operands,
): Printout {
  const variables = { own: new Map([['$', context]]) };
  return { type: 'output', pieces: runBlock(runtime, body, context, variables), indent: 0 };
}

function runBlock(
  runtime: TemplateRuntime,
  statements: readonly Statement[],
  dot: Operands,
  variables: Scope,
): Piece[] {
  if (++runtime.depth > MAX_DEPTH) throw new LimitError();
  runtime.flow.spend(statements.length);
  const pieces: Piece[] = [];
  for (const statement of statements) {
    if (statement.keyword === 'text') {
      pieces.push(statement);
      continue;
    }
    const { keyword, pipeline, body, otherwise } = statement;
    runtime.at = statement;
    const result = evaluate(runtime, pipeline, dot, variables);
    if (keyword === 'print') {
      if (pipeline.targets.length === 0) pieces.push({ keyword, operands: result, source: statement });
      bind(runtime, variables, pipeline, [result]);
      continue;
    }
    test(runtime.flow, result);
    const block = blockIn(variables, false);
    if (keyword !== 'range') bind(runtime, block, pipeline, [result]);
    const taken =
      keyword === 'range'
        ? runRange(runtime, statement, result, block)
        : runBlock(runtime, body, keyword === 'if' ? dot : result, blockIn(block, true));
    pieces.push({
      keyword: 'choice',
      branches: [taken, runBlock(runtime, otherwise, dot, blockIn(block, true))],
      test: { operands: result, isLoop: keyword === 'range' },
    });
  }
  runtime.depth--;
  return pieces;
}

function bind(
  { flow }: TemplateRuntime,
  variables: Scope,
  { targets, declares }: Pipeline,
  results: Operands[],
): void {
  for (const [at, target] of targets.entries()) {
    const result = results.at(at - targets.length) ?? [];
    if (declares) {
      variables.own.set(target, result);
    } else {
      flow.spend(lookUp(variables, target).length + result.length);
      assign(variables, target, result);
    }
  }
}

function runRange(
  runtime: TemplateRuntime,
  { pipeline, body }: TemplateAction,
  over: Operands,
  outer: Scope,
): Piece[] {
  const { flow } = runtime;
  const turn = (key: Operands, item: Operands, block: Scope): Piece[] => {
    bind(runtime, block, pipeline, [key, item]);
    return runBlock(runtime, body, item, block);
  };
  const lists = over
    .filter(is('collection'))
    .filter(({ items }) => items && items.length <= MAX_UNROLLED_ITEMS);
  const unroll = ({ items = [], entries }: TemplateCollection, variables: Scope): Piece[] => {
    const keys = [...entries.keys()];
    return items.flatMap((item, at) => turn(keys.slice(at, at + 1), item, blockIn(variables, false)));
  };
  // Item by item, a loop can walk down a path that is spelt out, such as "auth.password".
  if (lists.length === over.length && lists.length > 0) {
    const branches = eitherOf(outer, lists, (list, variables) => {
      flow.spend(variables.own.size);
      return unroll(list, variables);
    });
    return [{ keyword: 'choice', branches }];
  }

  const [key, item] = [keysOf(flow, over), flow.select(over, ANY_KEY)];
  const first = { ...blockIn(outer, true), gained: [] as Operands[] };
  const pieces = turn(key, item, first);
  if (!first.gained.flat().some(isContainer)) return pieces;
  const second = { ...blockIn(outer, true), gained: [] as Operands[] };
  const later = turn(key, item, second);
  // A loop whose second turn still reaches new values may go on to any depth, so all below them count as used.
  flow.use(union(second.gained).filter(is('usage')));
  return later;
}

function evaluate(
  runtime: TemplateRuntime,
  { commands }: Pipeline,
  dot: Operands,
  variables: Scope,
): Operands {
  if (++runtime.depth > MAX_DEPTH) throw new LimitError();
  let piped: Operands | undefined;
  for (const [head, ...terms] of commands) {
    if (head === undefined) continue;
    const args = terms.map((term) => operandOf(runtime, term, dot, variables));
    if (piped !== undefined) args.push(piped);
    runtime.flow.spend(args.reduce((sum, arg) => sum + arg.length + 1, 4));
    if (args.length === 0) piped = operandOf(runtime, head, dot, variables);
    else if (head.type === 'word') piped = callFunction(runtime, head.name, args);
    else if (head.type !== 'text') {
      const receiver = operandOf(runtime, { ...head, fields: head.fields.slice(0, -1) }, dot, variables);
      piped = callMethod(runtime.flow, receiver, args);
    }
  }
  runtime.depth--;
  return piped ?? [];
}

function callFunction(runtime: TemplateRuntime, name: string, args: Operands[]): Operands {
  const { at } = runtime;
  // A copy, since a function may give back its argument's array.
  const result = /^\d+$/.test(name) ? [name] : [...runtime.call(name, args)];
  runtime.calls.set(result, { name, args, at });
  runtime.at = at;
  return result;
}

/** Such as `.Files.Get`, or `.Capabilities.APIVersions.Has`. */
function callMethod(flow: Flow, receiver: Operands, args: Operands[]): Operands {
  const files = receiver.filter(is('files'));
  if (files.length === 0) return derived(flow, union([receiver, ...args]));
  const prefixes = flow.literalsOf(args[0] ?? [])?.map((pattern) => pattern.replace(/[*?[{].*/s, ''));
  return files.map((all) => ({ ...all, prefixes: prefixes ?? all.prefixes }));
}

function operandOf(runtime: TemplateRuntime, term: Term, dot: Operands, variables: Scope): Operands {
  if (term.type === 'text') return [term.text];
  if (term.type === 'word') return callFunction(runtime, term.name, []);
  let operands = dot;
  if (term.type === 'group') {
    operands = evaluate(runtime, term.pipeline, dot, variables);
    bind(runtime, variables, term.pipeline, [operands]);
  } else if (term.variable !== '.') {
    operands = lookUp(variables, term.variable);
  }
  for (const field of term.fields) {
    // `.Values.AsMap` is the same map. A field such as `%s` is filled in by `printf`, so it may be any key.
    if (field !== 'AsMap') operands = runtime.flow.select(operands, field.includes('%') ? ANY_KEY : field);
  }
  return operands;
}
