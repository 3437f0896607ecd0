// The library's functions cannot be replaced, nor its loops stopped. So a rule is written anew with two
// macros, which program.ts defines: `call` runs one of our functions, and `step` charges for its argument.
import type { ASTNode } from '@marcbachmann/cel-js';
import { lacks } from './values.js';

const NAMESPACES = new Set(['format', 'ip', 'lists', 'optional', 'sets', 'strings']);
const TYPE_NAMES = new Set(['bool', 'bytes', 'double', 'int', 'list', 'map', 'null_type', 'string', 'type']);
const TAKES_REGEX = new Set(['matches', 'find', 'findAll']);
const LEFT_TO_LIBRARY = new Set(['bytes', 'dyn', 'type', 'optional.of', 'optional.none']);
const OPTIONAL_METHODS = new Set(['hasValue', 'value', 'or', 'orValue']);
const LOOPS = new Set(['all', 'exists', 'exists_one', 'existsOne', 'filter', 'map']);
const TRANSFORMS = new Set(['transformList', 'transformMap']);

// A rule's variables get a prefix, so that they hide none of the names that are added here.
const own = (variable: string): string => `_${variable}`;

export const SELF = own('self');

type LoopVariables = readonly string[];

const call = (name: string, ...args: string[]): string => `call("${name}", [${args.join(', ')}])`;

export function rewrite(node: ASTNode, scope: LoopVariables = [SELF]): string {
  const inner = (child: ASTNode): string => rewrite(child, scope);
  switch (node.op) {
    case 'value':
      return `(${rewriteLiteral(node.input.slice(node.start, node.end), node.args)})`;
    case 'id':
      if (scope.includes(own(node.args))) return own(node.args);
      if (!TYPE_NAMES.has(node.args)) throw lacks(`the name ${node.args}`);
      return node.args;
    case '.':
    case '.?':
      return `${inner(node.args[0])}${node.op}${node.args[1]}`;
    case '[]':
    case '[?]':
      return `${inner(node.args[0])}${node.op.slice(0, -1)}${inner(node.args[1])}]`;
    case 'list':
      return `dyn([${node.args.map(inner).join(', ')}])`;
    case 'map':
      return call('toMap', `[${node.args.map((entry) => `[${entry.map(inner).join(', ')}]`).join(', ')}]`);
    case '?:':
      return `(${inner(node.args[0])} ? ${inner(node.args[1])} : ${inner(node.args[2])})`;
    case '!_':
    case '-_':
      return `(${node.op.charAt(0)}${inner(node.args)})`;
    case '&&':
    case '||': {
      // These swallow errors, which `step` must see first.
      const sides = node.args.map((side) => (side.op === node.op ? inner(side) : `step(${inner(side)})`));
      return `(${sides.join(node.op)})`;
    }
    case '*':
    case '/':
    case '%':
      return `(${node.args.map(inner).join(node.op)})`;
    case 'call':
      return rewriteCall(node.args[0], node.args[1], scope);
    case 'rcall':
      return rewriteMethod(...node.args, scope);
    default:
      return call(node.op, ...node.args.map(inner));
  }
}

function rewriteLiteral(written: string, value: unknown): string {
  if (typeof value !== 'object' || value === null) return written;
  if (!(value instanceof Uint8Array)) throw lacks('unsigned integers');
  // The library makes one byte of any character, where Go takes its UTF-8.
  return written.replace(/[^\0-\x7f]+/g, (text) => Buffer.from(text).toString('hex').replace(/../g, '\\x$&'));
}

function rewriteCall(name: string, args: readonly ASTNode[], scope: LoopVariables): string {
  const [first] = args;
  if (name === 'has' && first?.op === '.')
    return call(name, rewrite(first.args[0], scope), `"${first.args[1]}"`);
  const texts = args.map((arg, index) =>
    index === 1 && TAKES_REGEX.has(name) ? call('regex', rewrite(arg, scope)) : rewrite(arg, scope),
  );
  if (!LEFT_TO_LIBRARY.has(name)) return call(name, ...texts);
  return `${name}(${texts.map((text) => call('read', text)).join(', ')})`;
}

function rewriteMethod(
  name: string,
  receiver: ASTNode,
  args: readonly ASTNode[],
  scope: LoopVariables,
): string {
  if (receiver.op === 'id' && NAMESPACES.has(receiver.args) && !scope.includes(own(receiver.args)))
    return rewriteCall(`${receiver.args}.${name}`, args, scope);
  if (OPTIONAL_METHODS.has(name))
    return `${rewrite(receiver, scope)}.${name}(${args.map((arg) => rewrite(arg, scope)).join(', ')})`;
  if (LOOPS.has(name) || TRANSFORMS.has(name))
    return rewriteLoop(name, rewrite(receiver, scope), args, scope);
  if (name !== 'optMap' && name !== 'optFlatMap') return rewriteCall(name, [receiver, ...args], scope);

  const variable = variableOf(args[0]);
  const body = rewrite(args[1] as ASTNode, [...scope, variable]);
  const mapped = `cel.bind(${variable}, held.value(), ${name === 'optMap' ? `optional.of(${body})` : body})`;
  return `cel.bind(held, ${rewrite(receiver, scope)}, held.hasValue() ? dyn(${mapped}) : optional.none())`;
}

function rewriteLoop(name: string, range: string, args: readonly ASTNode[], scope: LoopVariables): string {
  const macro = name === 'existsOne' ? 'exists_one' : name;
  const hasTwoVariables = TRANSFORMS.has(name) || (name !== 'map' && args.length === 3);
  const variables = args.slice(0, hasTwoVariables ? 2 : 1).map(variableOf);
  const bodies = args.slice(variables.length).map((body) => rewrite(body, [...scope, ...variables]));
  const loop = (over: string, loopName: string, variable: string, parts: string[]): string =>
    `${call(over, range)}.${loopName}(${variable}, ${parts.map((part) => `step(${part})`).join(', ')})`;
  const [key = '', value = ''] = variables;
  if (!hasTwoVariables) return loop('items', macro, key, bodies);

  if (name === 'transformMap') bodies.push(`[${key}, ${bodies.pop() ?? ''}]`);
  const bound = bodies.map((body) => `cel.bind(${key}, entry[0], cel.bind(${value}, entry[1], ${body}))`);
  const result = loop('entries', TRANSFORMS.has(name) ? 'map' : macro, 'entry', bound);
  return name === 'transformMap' ? call('toMap', result) : result;
}

function variableOf(node: ASTNode | undefined): string {
  if (node?.op !== 'id') throw lacks('this form of a macro');
  return own(node.args);
}
