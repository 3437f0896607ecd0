// Goes through a trace once more with one release's values, to see where `default` replaces a false or a 0.
import { isObject, type Json } from '../manifest/json.js';
import { MAX_DEPTH } from '../manifest/limits.js';
import { memoise } from '../manifest/memoise.js';
import {
  ANY_KEY,
  is,
  type TemplateCall,
  type Operands,
  type Printout,
  type Piece,
  type Usage,
} from './operand.js';
import { compute, isTruthy } from './plain-functions.js';
import type { TemplateLine } from './template-syntax.js';
import type { Traced } from './trace-values.js';
import { Flow } from './value-flow.js';
import { childrenOf, type ValueNode } from './value-tree.js';

/** A false or 0 of the values, and what `default` put in its place. */
export interface Replacement {
  node: ValueNode;
  by: Replayed;
  at: TemplateLine;
}

/** What an expression gives. An empty one is not known. */
interface Replayed {
  value?: Json;
  /** Set while it is still one of the release's values. */
  node?: ValueNode;
  usage?: Usage;
}

/** What was met on the way to a result. */
interface Log {
  replaced: Map<ValueNode, Replacement>;
  read: Set<ValueNode>;
  /** Evaluates as if `default` let false and 0 through, to see whether that makes a difference. */
  keepsFalsy: boolean;
}

/** These give what the trace found for them. Their arguments are not printed. */
const SELECTORS = ['include', 'template', 'tpl', 'index', 'get'];
const CONVERSIONS = ['int', 'int64', 'float64'];

/** Follows only the branches that the values take, or both where that is not known. Throws a LimitError. */
export function replacementsIn(traced: Traced, outputs: readonly Printout[], values: Json): Replacement[] {
  const log = newLog(false);
  const replay = new Replay(traced, values);
  for (const { pieces } of outputs) replay.write(pieces, log);
  return [...log.replaced.values()];
}

function newLog(keepsFalsy: boolean): Log {
  return { replaced: new Map(), read: new Set(), keepsFalsy };
}

class Replay {
  readonly #flow = new Flow();
  readonly #traced: Traced;
  readonly #top: ValueNode;
  /** The current item of each loop under way. */
  readonly #items = new Map<Usage | undefined, ValueNode>();
  readonly #childrenOf = memoise(
    (node: ValueNode) => new Map(childrenOf(node).map((child) => [child.step, child])),
  );
  #depth = 0;

  constructor(traced: Traced, values: Json) {
    this.#traced = traced;
    this.#top = { value: values };
  }

  write(pieces: readonly Piece[], log: Log): void {
    this.#flow.spend(1 + pieces.length);
    if (this.#depth > MAX_DEPTH) return;
    this.#depth++;
    for (const piece of pieces) {
      if (piece.keyword === 'print') this.#print(piece.operands, log);
      else if (piece.keyword === 'choice') this.#choose(piece, log);
    }
    this.#depth--;
  }

  #print(operands: Operands, log: Log): void {
    const own = newLog(log.keepsFalsy);
    const { value } = this.#evaluate(operands, own);
    // `default "0"` prints what it replaces.
    const isSame = (): boolean => textOf(value) === textOf(this.#evaluate(operands, newLog(true)).value);
    if (own.replaced.size > 0 && value !== undefined && isSame()) own.replaced.clear();
    this.#join(log, own);
  }

  #choose({ branches, test }: Piece & { keyword: 'choice' }, log: Log): void {
    const { result, read } =
      test === undefined ? { result: {}, read: new Set() } : this.#test(test.operands, log);
    const truth = isTruthy(result.value);
    const [body = [], otherwise = []] = branches;
    if (truth === undefined) {
      const own = newLog(log.keepsFalsy);
      for (const branch of branches) this.write(branch, own);
      // A test that looks at the value may be there to spare it from `default`.
      for (const node of own.replaced.keys()) if (read.has(node)) own.replaced.delete(node);
      this.#join(log, own);
    } else if (truth && test?.isLoop && result.node !== undefined) {
      const item = result.usage?.children.get(ANY_KEY);
      const outer = this.#items.get(item);
      for (const child of this.#childrenOf(result.node).values()) {
        this.#items.set(item, child);
        this.write(body, log);
      }
      if (outer === undefined) this.#items.delete(item);
      else this.#items.set(item, outer);
    } else {
      this.write(truth ? body : otherwise, log);
    }
  }

  /** A replacement in a condition counts only if it changes the answer. */
  #test(operands: Operands, log: Log): { result: Replayed; read: Set<unknown> } {
    const own = newLog(log.keepsFalsy);
    const result = this.#evaluate(operands, own);
    if (
      own.replaced.size > 0 &&
      isTruthy(result.value) === isTruthy(this.#evaluate(operands, newLog(true)).value)
    )
      own.replaced.clear();
    this.#join(log, own);
    return { result, read: own.read };
  }

  #join(log: Log, { replaced, read }: Log): void {
    this.#flow.spend(replaced.size + read.size);
    for (const node of read) log.read.add(node);
    for (const [node, replacement] of replaced)
      if (!log.replaced.has(node)) log.replaced.set(node, replacement);
  }

  #evaluate(operands: Operands, log: Log): Replayed {
    this.#flow.spend(1 + operands.length);
    if (this.#depth > MAX_DEPTH) return {};
    const call = this.#traced.calls.get(operands);
    this.#depth++;
    const result =
      call === undefined || SELECTORS.includes(call.name)
        ? this.#read(operands, log)
        : this.#apply(call, log);
    this.#depth--;
    return result;
  }

  #apply({ name, args, at }: TemplateCall, log: Log): Replayed {
    const evaluate = (operands: Operands = []): Replayed => this.#evaluate(operands, log);
    if (name === 'default') return this.#firstSet(args.toReversed(), at, log);
    if (name === 'coalesce') return this.#firstSet(args, at, log);
    if (name === 'ternary') {
      const truth = isTruthy(this.#test(args[2] ?? [], log).result.value);
      return truth === undefined ? {} : evaluate(args[truth ? 0 : 1]);
    }
    const results = args.map(evaluate);
    const [first] = results;
    if (CONVERSIONS.includes(name) && Number.isInteger(first?.value)) return first ?? {};
    return {
      value: compute(
        name,
        results.map(({ value }) => value),
      ),
    };
  }

  #firstSet(options: readonly Operands[], at: TemplateLine, log: Log): Replayed {
    let skipped: ValueNode | undefined;
    let result: Replayed = {};
    for (const option of options) {
      result = this.#evaluate(option, log);
      const { value, node } = result;
      const isFalsy = node !== undefined && (value === false || value === 0);
      if (isFalsy && log.keepsFalsy) return result;
      if (isFalsy) skipped ??= node;
      if (isTruthy(value) !== false) break;
    }
    if (skipped !== undefined && isTruthy(result.value))
      log.replaced.set(skipped, { node: skipped, by: result, at });
    return result;
  }

  #read(operands: Operands, log: Log): Replayed {
    const [first] = operands;
    if (operands.length === 1 && typeof first === 'string') return { value: first };
    if (operands.length === 1 && first !== undefined && is('output')(first)) this.write(first.pieces, log);

    const usages = operands.filter(is('usage'));
    const results = usages.map((usage) => this.#valueOf(usage));
    for (const { node } of results) if (node?.value === false || node?.value === 0) log.read.add(node);
    // Of maps that were merged, such as a subchart's `global` and its parent's, often only one has the key.
    const [only = { value: null }, other] = results.filter(({ value }) => value !== null);
    return usages.length > 0 && usages.length === operands.length && other === undefined ? only : {};
  }

  #valueOf(usage: Usage): Replayed {
    this.#flow.spend(usage.path.length);
    let [node, at]: [ValueNode | undefined, Usage | undefined] = [this.#top, this.#traced.values];
    for (const key of usage.path) {
      at = at?.children.get(key);
      if (key !== ANY_KEY && !isObject(node.value)) return { value: null };
      node = key === ANY_KEY ? this.#items.get(at) : this.#childrenOf(node).get(key);
      if (node === undefined) return key === ANY_KEY ? {} : { value: null };
    }
    return { value: node.value, node, usage };
  }
}

function textOf(value: Json | undefined): string | undefined {
  return typeof value === 'object' ? undefined : String(value);
}
