import { ANY_KEY, mark, select, union, type Composite, type Meaning } from './value-usage.js';

type Arguments = readonly Meaning[][];

// These look at a map without using its keys.
const TESTS = /^(not|empty|kindIs|kindOf|typeIs|typeIsLike|typeOf|eq|ne|fail)$/;
// These give back one of their arguments, or a map or list with what the arguments hold.
const PASSES_ON =
  /^(and|or|default|coalesce|ternary|required|deepCopy|mustDeepCopy|omit|unset|concat|compact)$/;
const MERGES = /^(merge|mustMerge|mergeOverwrite|mustMergeOverwrite)$/;

/** What a built-in or Sprig function does with the values that it is given. */
export function applyFunction(name: string, args: Arguments): Meaning[] {
  const [first = [], ...rest] = args;
  if (TESTS.test(name)) return [];
  // The result may be a string that is not known here, so it must not pass for one of the literals.
  if (PASSES_ON.test(name)) return withoutLiterals(union(args));
  if (MERGES.test(name)) return store(first, union(rest), args);
  const literals = args.map(literalOf);
  if (name === 'print' && !literals.includes(undefined)) return [literals.join('')];
  switch (name) {
    case 'index':
    case 'get':
      return rest.reduce(selectKey, first);
    case 'hasKey':
      selectKey(first, rest[0] ?? []);
      return [];
    case 'dig':
      return withoutLiterals(
        union([args.slice(0, -2).reduce(selectKey, args.at(-1) ?? []), args.at(-2) ?? []]),
      );
    case 'dict':
      return [
        composite(args.flatMap((key, at) => (at % 2 === 0 ? [[key, args[at + 1] ?? []] as const] : []))),
      ];
    case 'list':
    case 'tuple':
      return [composite(args.map((item, index) => [[String(index)], item]))];
    case 'set':
      return store(first, [composite([[rest[0] ?? [], rest[1] ?? []]])], [first]);
    default:
      mark(union(args), 'whole');
      return [];
  }
}

function literalOf(meanings: readonly Meaning[]): string | undefined {
  const [only] = meanings;
  return meanings.length === 1 && typeof only === 'string' ? only : undefined;
}

export function withoutLiterals(meanings: readonly Meaning[]): Meaning[] {
  return meanings.filter((meaning) => typeof meaning !== 'string');
}

function selectKey(from: Meaning[], key: Meaning[]): Meaning[] {
  return select(from, literalOf(key));
}

function composite(pairs: readonly (readonly [key: Meaning[], value: Meaning[]])[]): Composite {
  const entries = new Map<string, Meaning[]>();
  for (const [key, value] of pairs) {
    const name = literalOf(key) ?? ANY_KEY;
    entries.set(name, union([entries.get(name) ?? [], value]));
  }
  return { entries };
}

// `set` and `merge` change their first argument. Who reads it afterwards is not followed, so all may count.
function store(target: Meaning[], added: Meaning[], result: Arguments): Meaning[] {
  for (const meaning of added) {
    const inner =
      typeof meaning !== 'string' && 'entries' in meaning ? [...meaning.entries.values()].flat() : [meaning];
    mark(inner, 'whole');
  }
  for (const meaning of target) {
    if (typeof meaning === 'string' || !('entries' in meaning)) continue;
    // What was a literal may now be something else.
    for (const [key, value] of meaning.entries) meaning.entries.set(key, withoutLiterals(value));
  }
  return withoutLiterals(union(result));
}
