import { createRequire } from 'node:module';
import type * as celJs from '@marcbachmann/cel-js';
import { memoise } from '../manifest/memoise.js';
import { NotRunError, STEPS_PER_ERROR, tooCostly, type Budget } from './budget.js';
import { listFunctions } from './lists.js';
import { OPERATORS } from './operators.js';
import { rewrite, SELF } from './rewrite.js';
import { STRINGS } from './strings.js';
import { TIME } from './time.js';
import {
  Failure,
  lacks,
  mismatch,
  Opaque,
  typeNameOf,
  type Functions,
  type Runtime,
  type Value,
} from './values.js';

const MAX_LENGTH = 20_000;
const STEPS_PER_CALL = 20;
export const STEPS_PER_COMPILER = 100_000;

/** The library's errors that Go has too. Any other may be a gap in the library. */
const SHARED_ERRORS = new Set([
  'no_such_key',
  'index_out_of_bounds',
  'division_by_zero',
  'modulo_by_zero',
  'numeric_overflow',
  'optional_value_missing',
]);

/** Whether a rule holds; one that fails to evaluate does not. Throws a NotRunError if that is not known. */
export type Program = (self: Value, budget: Budget) => boolean;

/** What the library gives a macro, which its typings leave out. */
interface Macro {
  async: false;
  typeCheck: (
    checker: { check: (node: celJs.ASTNode, scope: unknown) => unknown; getType: (name: string) => unknown },
    macro: Macro,
    scope: unknown,
  ) => unknown;
  evaluate: (
    evaluator: { run: (node: celJs.ASTNode, scope: unknown) => Value },
    macro: Macro,
    scope: unknown,
  ) => Value;
}

interface Evaluation extends Runtime {
  /** Why an error that an operator may have swallowed is not known to be the API server's too. */
  doubt?: NotRunError;
  isAbandoned?: boolean;
  guessed?: string;
}

/** Never throws: a rule that cannot be compiled gives a program that says so. */
export type Compile = (source: string) => Program;

/** The steps charged for compiling a rule. They also pay for the memory that the kept program takes. */
export function compilingCost(source: string): number {
  return source.length > MAX_LENGTH ? Infinity : 5000 + source.length * 200;
}

export function createCompiler(extensions: Functions): Compile {
  // Loaded on first use: most runs of the CLI meet no rule.
  const { Environment, EvaluationError, Optional } = createRequire(import.meta.filename)(
    '@marcbachmann/cel-js',
  ) as typeof celJs;
  const functions = Object.entries({ ...OPERATORS, ...STRINGS, ...listFunctions(), ...TIME, ...extensions });
  const overloadsOf = memoise((name: string) => overloadsAmong(functions, name));
  let evaluation: Evaluation;
  const note = (error: unknown): void => {
    if (error instanceof Failure || (error instanceof EvaluationError && SHARED_ERRORS.has(error.code)))
      return;
    evaluation.doubt ??=
      error instanceof NotRunError ? error : new NotRunError('fieldgate cannot evaluate it');
  };

  const step = ({ args: [node] }: { args: [celJs.ASTNode] }): Macro => ({
    async: false,
    typeCheck: (checker, _, scope) => checker.check(node, scope),
    evaluate: (evaluator, _, scope) => {
      // Once the budget is spent this gives false. A loop would swallow an error and go on, and errors are slow.
      evaluation.isAbandoned ||= !evaluation.budget.trySpend(1 + (node.end - node.start) / 16);
      if (evaluation.isAbandoned) return false;
      try {
        return evaluator.run(node, scope);
      } catch (error) {
        note(error);
        // The library quotes the whole rule in each error.
        evaluation.budget.charge(STEPS_PER_ERROR + node.input.length / 4);
        throw error;
      }
    },
  });

  const call = ({ args }: { args: [{ args: string }, { args: celJs.ASTNode[] }] }): Macro => {
    const [{ args: name }, { args: nodes }] = args;
    const invoke = dispatcher(name, overloadsOf(name), nodes.length);
    // A pattern is compiled once, and kept with the rule.
    const isConstant = name === 'regex' && nodes[0]?.op === 'value';
    let constant: Value | undefined;
    return {
      async: false,
      typeCheck: (checker, _, scope) => {
        for (const node of nodes) checker.check(node, scope);
        return checker.getType('dyn');
      },
      evaluate: (evaluator, _, scope) => {
        const values = nodes.map((node) => evaluator.run(node, scope));
        return isConstant ? (constant ??= invoke(values, evaluation)) : invoke(values, evaluation);
      },
    };
  };

  const environment = new Environment({
    enableOptionalTypes: true,
    homogeneousAggregateLiterals: false,
    limits: { maxDepth: 750 },
  })
    .registerType('Opaque', Opaque)
    .registerVariable(SELF, 'dyn')
    .registerFunction('step(ast): dyn', step)
    .registerFunction('call(ast, ast): dyn', call);
  const optional: Runtime['optional'] = (value) => Optional.of(value);
  const guess: Runtime['guess'] = (value, what) => {
    evaluation.guessed = what;
    return value;
  };

  const evaluate = (run: celJs.ParseResult, self: Value, budget: Budget): boolean => {
    evaluation = { budget, optional, guess };
    let result: unknown;
    try {
      budget.spend(STEPS_PER_CALL);
      result = run({ [SELF]: self });
    } catch (error) {
      note(error);
    }
    if (evaluation.isAbandoned) throw tooCostly();
    if (result === undefined && evaluation.doubt !== undefined) throw evaluation.doubt;
    if (result !== true && evaluation.guessed !== undefined) throw lacks(evaluation.guessed);
    return result === true;
  };

  return (source) => {
    let doubt: NotRunError | undefined;
    try {
      const run = environment.parse(`step(${rewrite(environment.parse(source).ast)})`);
      if (run.check().valid) return (self, budget) => evaluate(run, self, budget);
    } catch (error) {
      if (error instanceof NotRunError) doubt = error;
    }
    return () => {
      throw doubt ?? new NotRunError('fieldgate cannot read it');
    };
  };
}

interface Overload {
  types: string[];
  handler: (...args: (Value | Runtime)[]) => Value;
  isOperator: boolean;
}

function overloadsAmong(functions: [string, Functions[string]][], name: string): Overload[] {
  const start = `${name}(`;
  return functions
    .filter(([signature]) => signature.startsWith(start))
    .map(([signature, handler]) => ({
      types: signature.slice(start.length, -1).split(',').filter(Boolean),
      handler: handler as Overload['handler'],
      isOperator: signature in OPERATORS,
    }));
}

function dispatcher(
  name: string,
  overloads: Overload[],
  arity: number,
): (args: Value[], runtime: Runtime) => Value {
  const steps = overloads.some(({ isOperator }) => isOperator) ? 0 : STEPS_PER_CALL;
  const candidates = overloads.filter(({ types }) => types.length === arity);
  return (args, runtime) => {
    runtime.budget.spend(steps);
    if (candidates.length === 0) throw lacks(`the function ${name}`);
    const overload = candidates.find(({ types }) =>
      types.every((type, index) => type === 'any' || type === typeNameOf(args[index] as Value)),
    );
    if (overload === undefined) throw mismatch(args, name);
    // Any function may read its text. One that reads a list or builds more than it was given pays for that.
    for (const arg of args)
      runtime.budget.spend(typeof arg === 'string' || arg instanceof Uint8Array ? 1 + arg.length / 2 : 1);
    return overload.handler(...args, runtime);
  };
}
