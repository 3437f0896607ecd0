// What Go's and Sprig's functions do with the values that they are given.
import {
  ANY_KEY,
  collectionOf,
  is,
  isContainer,
  printed,
  union,
  UNKNOWN,
  type TemplateCollection,
  type Operand,
  type Operands,
} from './operand.js';
import type { Flow } from './value-flow.js';

type Arguments = readonly Operands[];

const MAX_INDENT = 200;
const VERB = /%[-+#.\d]*[a-zA-Z]/;

/** Gives nothing for a function that it does not know, or arguments that it cannot follow. */
function follow(flow: Flow, name: string, args: Arguments): Operands | undefined {
  const [first = [], second = [], third = []] = args;
  const last = args.at(-1) ?? [];
  const itemsOf = (lists: Operands): Operands => flow.select(lists, ANY_KEY);
  const read = (from: Operands, key: Operands): Operands => flow.selectComputed(from, key);
  switch (name) {
    case 'not':
    case 'empty':
    case 'len':
    case 'kindIs':
    case 'kindOf':
    case 'typeIs':
    case 'typeIsLike':
    case 'typeOf':
    case 'eq':
    case 'ne':
      test(flow, union(args));
      return [UNKNOWN];
    case 'fail':
      return [];
    case 'and':
    case 'or':
    case 'default':
    case 'coalesce':
      return union(args);
    case 'ternary':
      test(flow, third);
      return union([first, second]);
    case 'required':
      return second;
    case 'unset':
      read(first, second);
      return first;
    case 'omit':
    case 'deepCopy':
      return [collectionOf([], first), ...first.filter((operand) => typeof operand === 'string')];
    case 'merge':
    case 'mergeOverwrite':
      flow.merge(first, union(args.slice(1)));
      return first.length > 0 && first.every(isContainer) ? first : union(args);
    case 'set':
      flow.set(first, second, third);
      return first.length > 0 && first.every(isContainer) ? first : [...first, dict(flow, args.slice(1))];
    case 'index':
    case 'get':
      return args.slice(1).reduce(read, first);
    case 'hasKey':
      read(first, second);
      return [UNKNOWN];
    case 'dig':
      return union([args.slice(0, -2).reduce(read, last), args.at(-2) ?? []]);
    case 'pick':
      return [
        dict(
          flow,
          args.slice(1).flatMap((key) => [key, read(first, key)]),
        ),
      ];
    case 'pluck':
      return [listOf(read(union(args.slice(1)), first))];
    case 'keys':
      return [listOf(keysOf(flow, union(args)))];
    case 'values':
      keysOf(flow, first);
      return [listOf(itemsOf(first))];
    case 'dict':
      return [dict(flow, args)];
    case 'list':
    case 'tuple':
      return [exactList(args)];
    case 'first':
    case 'last':
      return itemsOf(first);
    case 'append':
    case 'prepend':
      return [listOf(union([itemsOf(first), second]))];
    case 'concat':
      return [listOf(itemsOf(union(args)))];
    case 'rest':
    case 'initial':
    case 'reverse':
    case 'compact':
    case 'uniq':
    case 'without':
    case 'sortAlpha':
      return [listOf(itemsOf(first))];
    case 'toYaml':
    case 'toYamlPretty':
    case 'toJson':
    case 'toRawJson':
    case 'toPrettyJson':
    case 'toString':
      return [printed(first)];
    case 'fromYaml':
    case 'fromYamlArray':
    case 'fromJson':
    case 'fromJsonArray':
      // Some charts turn maps into YAML and back hundreds of times. Once that has grown costly, the maps count as used.
      return flow.isStrained ? undefined : union(first.map((text) => parsed(flow, text)));
    case 'trim':
      return [{ ...printed(first), isTrimmed: true }];
    case 'indent':
    case 'nindent':
      return indented(flow.literalsOf(first), second, name === 'nindent');
    case 'print':
      return concatenated(flow, args);
    case 'printf':
      return formatted(flow, first, args.slice(1));
    case 'splitList':
    case 'split':
      return split(flow, first, second, name === 'split' ? '_' : '');
    default:
      return undefined;
  }
}

export function applyFunction(flow: Flow, name: string, args: Arguments): Operands {
  const plain = name.startsWith('must') ? name.charAt(4).toLowerCase() + name.slice(5) : name;
  return follow(flow, plain, args) ?? derived(flow, union(args));
}

export function derived(flow: Flow, from: Operands, fragments?: string[]): Operands {
  flow.use(from);
  return [{ type: 'derived', from, fragments }];
}

/** Records a condition. To test a map uses none of its keys, but to test a text uses all that was printed into it. */
export function test(flow: Flow, operands: Operands): void {
  flow.use(operands.filter(is('output')));
}

/** The keys of maps. Each key of such a map of the values counts as used from then on. */
export function keysOf(flow: Flow, maps: Operands): Operands {
  return union(
    [...flow.withMerged(maps)].map((map): Operands => {
      if (!isContainer(map)) return [UNKNOWN];
      flow.spend(map.entries.size);
      if (map.type !== 'usage')
        return [...map.entries.keys()].map((key) => (key === ANY_KEY ? UNKNOWN : key));
      map.ranged = true;
      return [UNKNOWN];
    }),
  );
}

function dict(flow: Flow, args: Arguments): TemplateCollection {
  const made = collectionOf([]);
  for (let at = 0; at < args.length; at += 2) {
    for (const key of flow.literalsOf(args[at] ?? []) ?? [ANY_KEY]) {
      const earlier = made.entries.get(key) ?? [];
      flow.spend(earlier.length);
      made.entries.set(key, union([earlier, args[at + 1] ?? []]));
    }
  }
  return made;
}

function listOf(items: Operands): TemplateCollection {
  return collectionOf([[ANY_KEY, items]]);
}

function exactList(items: Arguments, prefix = ''): TemplateCollection {
  return { ...collectionOf(items.map((item, index) => [`${prefix}${index}`, item])), items };
}

/** `split` gives a map with the keys `_0`, `_1` and so on. */
function split(flow: Flow, by: Operands, texts: Operands, prefix: string): Operands | undefined {
  const [separator, other] = flow.literalsOf(by) ?? [];
  if (!separator || other !== undefined) return undefined;
  return flow.literalsOf(texts)?.map((text) => {
    flow.spend(text.length);
    return exactList(
      text.split(separator).map((part) => [part]),
      prefix,
    );
  });
}

/** What `fromYaml` gives. Text that holds nothing but printed maps gives those maps back. */
function parsed(flow: Flow, text: Operand): Operands {
  const isBare = (operand: Operand): boolean =>
    is('output')(operand) &&
    flow.piecesIn(operand).every((piece) => piece.keyword !== 'text' || !/\S/.test(piece.text));
  const reached = flow.reach([text], (operand) => (isBare(operand) ? flow.partsOf(operand) : []));
  const contents = [...reached].filter((operand) => !isBare(operand));
  const others = contents.filter((operand) => !isContainer(operand));
  return [
    collectionOf([], [...contents.filter(isContainer), ...(others.length > 0 ? derived(flow, others) : [])]),
  ];
}

function indented(widths: string[] | undefined, text: Operands, onNewLine: boolean): Operands | undefined {
  const indent = Number(widths?.length === 1 ? widths[0] : NaN);
  if (!(indent >= 0 && indent <= MAX_INDENT)) return undefined;
  const lines = { ...printed(text), indent };
  return onNewLine ? [{ ...lines, pieces: [...printed(['\n']).pieces, ...lines.pieces] }] : [lines];
}

function concatenated(flow: Flow, parts: Arguments): Operands {
  const texts = parts.map((part) => flow.literalsOf(part));
  const fragments = texts.flatMap((options) => (options?.length === 1 ? options : []));
  // Text of several lines is not joined into one literal, which would lose the template's line numbers.
  const joined = flow.joined(texts, (options) =>
    options?.some((text) => text.includes('\n')) ? undefined : options,
  );
  return joined ?? derived(flow, union(parts), fragments);
}

function formatted(flow: Flow, format: Operands, args: Arguments): Operands | undefined {
  const [only, ...others] = flow.literalsOf(format) ?? [];
  const between = only?.split(VERB);
  if (others.length > 0 || between?.length !== args.length + 1) return undefined;
  const result = concatenated(
    flow,
    between.flatMap((text, at) => [[text], args[at] ?? ['']]),
  );
  // A format that is itself a template, for `tpl`, is kept as it is. Its `%s` are then read as any key.
  return only?.includes('{{') && result.some(is('derived')) ? undefined : result;
}
