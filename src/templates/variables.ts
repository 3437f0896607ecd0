import { union, type Meanings } from './meaning.js';

/** The variables of one block of a template. */
export interface Variables {
  own: Map<string, Meanings>;
  outer?: Variables;
  /** The block may not run, so what it assigns to an outer variable does not replace what that held. */
  isOptional?: boolean;
  /** Takes what the block adds to outer variables. */
  gained?: Meanings[];
}

export function blockIn(outer: Variables, isOptional: boolean): Variables {
  return { own: new Map(), outer, isOptional };
}

export function lookUp(variables: Variables | undefined, name: string): Meanings {
  for (let block = variables; block !== undefined; block = block.outer) {
    const found = block.own.get(name);
    if (found !== undefined) return found;
  }
  return [];
}

export function assign(variables: Variables, name: string, meanings: Meanings): void {
  const earlier = new Set(lookUp(variables, name));
  const added = meanings.filter((meaning) => !earlier.has(meaning));
  let isOptional = false;
  let block = variables;
  for (; !block.own.has(name) && block.outer !== undefined; block = block.outer) {
    isOptional ||= block.isOptional === true;
    if (added.length > 0) block.gained?.push(added);
  }
  block.own.set(name, isOptional ? union([[...earlier], added]) : meanings);
}

/** Runs each option on a copy of the variables, which then stand for whatever any option left in them. */
export function eitherOf<T, R>(
  variables: Variables,
  options: readonly T[],
  run: (option: T, copy: Variables) => R,
): R[] {
  const before = new Map<string, Meanings>();
  for (let block: Variables | undefined = variables; block !== undefined; block = block.outer) {
    for (const [name, meanings] of block.own) if (!before.has(name)) before.set(name, meanings);
  }
  const copies: Variables[] = [];
  const results = options.map((option) => {
    const copy = { own: new Map(before) };
    copies.push(copy);
    return run(option, copy);
  });
  for (const [name, meanings] of before) {
    const after = copies.map((copy) => lookUp(copy, name));
    if (after.some((left) => left !== meanings)) assign(variables, name, union(after));
  }
  return results;
}
