// The functions of Go and Sprig that conditions are made of, on values that are known. `undefined` is not known.
import { isObject, valueAt, type Json } from '../manifest/json.js';
import { isBlank } from './value-tree.js';

type Argument = Json | undefined;

const CONSTANTS: Record<string, Json> = { true: true, false: false, nil: null, dict: {}, list: [] };

export function isTruthy(value: Argument): boolean | undefined {
  return value === undefined ? undefined : Boolean(value) && !isBlank(value);
}

/** With no arguments, the name may also be a literal such as `true` or `1`. */
export function compute(name: string, args: readonly Argument[]): Argument {
  if (args.length === 0) return /^-?\d[\d.]*$/.test(name) ? Number(name) : valueAt(CONSTANTS, name);
  if (name === 'and' || name === 'or') {
    const truths = args.map(isTruthy);
    const decisive = truths.indexOf(name === 'or');
    if (!truths.includes(undefined)) return args.at(decisive);
    // Only its truth is known, which is all that a condition needs.
    return decisive < 0 ? undefined : name === 'or';
  }
  if (args.includes(undefined)) return undefined;
  const [first = null, second = null] = args;
  switch (name) {
    case 'not':
    case 'empty':
      return !isTruthy(first);
    case 'eq':
      return args.slice(1).includes(first);
    case 'ne':
      return first !== second;
    case 'gt':
    case 'ge':
    case 'lt':
    case 'le':
      if (typeof first !== 'number' || typeof second !== 'number') return undefined;
      return first === second ? name.endsWith('e') : first > second === name.startsWith('g');
    case 'hasKey':
      if (typeof second !== 'string' || !isObject(first)) return undefined;
      // Helm takes out some nulls, and leaves others.
      return valueAt(first, second) === null ? undefined : valueAt(first, second) !== undefined;
    case 'toString':
      return typeof first === 'object' ? undefined : String(first);
    case 'quote':
      return typeof first === 'object' ? undefined : `"${first}"`;
    default:
      return undefined;
  }
}
