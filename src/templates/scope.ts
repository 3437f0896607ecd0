import { union, type Operands } from './operand.js';

/** The variables of one block of a template. */
export interface Scope {
  own: Map<string, Operands>;
  outer?: Scope;
  /** The block may not run, so what it assigns to an outer variable does not replace what that held. */
  isOptional?: boolean;
  /** Collects the operands that the block adds to outer variables, so that a loop can tell when it adds no more. */
  gained?: Operands[];
}

export function blockIn(outer: Scope, isOptional: boolean): Scope {
  return { own: new Map(), outer, isOptional };
}

export function lookUp(variables: Scope | undefined, name: string): Operands {
  for (let block = variables; block !== undefined; block = block.outer) {
    const found = block.own.get(name);
    if (found !== undefined) return found;
  }
  return [];
}

export function assign(variables: Scope, name: string, operands: Operands): void {
  const earlier = new Set(lookUp(variables, name));
  const added = operands.filter((operand) => !earlier.has(operand));
  let isOptional = false;
  let block = variables;
  for (; !block.own.has(name) && block.outer !== undefined; block = block.outer) {
    isOptional ||= block.isOptional === true;
    if (added.length > 0) block.gained?.push(added);
  }
  block.own.set(name, isOptional ? union([[...earlier], added]) : operands);
}

/** Runs each option on a copy of the variables, which may then hold whatever any option left in them. */
export function eitherOf<T, R>(
  variables: Scope,
  options: readonly T[],
  run: (option: T, copy: Scope) => R,
): R[] {
  const before = new Map<string, Operands>();
  for (let block: Scope | undefined = variables; block !== undefined; block = block.outer) {
    for (const [name, operands] of block.own) if (!before.has(name)) before.set(name, operands);
  }
  const copies: Scope[] = [];
  const results = options.map((option) => {
    const copy = { own: new Map(before) };
    copies.push(copy);
    return run(option, copy);
  });
  for (const [name, operands] of before) {
    const after = copies.map((copy) => lookUp(copy, name));
    if (after.some((left) => left !== operands)) assign(variables, name, union(after));
  }
  return results;
}
