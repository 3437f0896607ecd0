import { distance } from 'fastest-levenshtein';
import { valueAt, type Json, type JsonObject } from '../../manifest/json.js';
import type { Path } from '../../manifest/path.js';
import { schemaAt, type Schema } from '../../schema/schema.js';
import { fits } from './fits.js';

export interface NearName {
  name: string;
  /** 0 for another letter case, about 1 for each slip of the keyboard. */
  cost: number;
}

const AFFIX_COST = 2.5;
const MAX_NAME_LENGTH = 100;
/** Words that turn a setting round. To rename `secure` to `insecure`, value and all, would do harm. */
const OPPOSITES = [
  ['min', 'max'],
  ['ingress', 'egress'],
  ['include', 'exclude'],
  ['encrypt', 'decrypt'],
  ['internal', 'external'],
  ['enable', 'disable'],
  ['allow', 'disallow'],
  ['secure', 'insecure'],
  ['affinity', 'antiaffinity'],
] as const;
const NEGATIONS = ['no', 'non', 'not', 'un', 'skip', 'disable', 'disabled'];

/** The one name that a key is likely a misspelling of. `penalty` settles close calls. */
export function nearestName(
  key: string,
  names: Iterable<string>,
  penalty: (name: string) => number = () => 0,
): NearName | undefined {
  if (key.length > MAX_NAME_LENGTH) return undefined;
  const typed = simplify(key);
  const ranked = [...names]
    .map((name) => ({ name, cost: name === key ? Infinity : spellingCost(typed, simplify(name)) }))
    .filter(({ name, cost }) => cost < Infinity && !areOpposites(typed, simplify(name)))
    .map((near) => ({ near, rank: near.cost + penalty(near.name) }))
    .sort((a, b) => a.rank - b.rank);
  const [best, next] = ranked;
  return best?.rank === next?.rank ? undefined : best?.near;
}

/** The nearest name among the fields declared beside an undeclared one. */
export function nearestField(
  root: Schema,
  object: JsonObject,
  path: Path,
  value: Json,
): NearName | undefined {
  const parentPath = path.slice(0, -1);
  const parent = schemaAt(root, parentPath);
  if (typeof parent === 'string' || parent.properties === undefined) return undefined;
  const { properties } = parent;
  const penalty = (name: string): number =>
    (fits(value, properties.get(name) as Schema) ? 0 : 0.6) +
    (valueAt(object, ...parentPath, name) === undefined ? 0 : 0.6);
  return nearestName(String(path.at(-1)), properties.keys(), penalty);
}

export function simplify(name: string): string {
  return name.toLowerCase().replace(/[-_]/g, '');
}

function areOpposites(a: string, b: string): boolean {
  const turnsInto = (from: string, to: string): boolean =>
    OPPOSITES.some(([word, opposite]) => from.includes(word) && from.replace(word, opposite) === to) ||
    NEGATIONS.some((word) => to === word + from || to === from + word);
  return a !== b && (turnsInto(a, b) || turnsInto(b, a));
}

function spellingCost(typed: string, declared: string): number {
  const [shorter, longer] = typed.length < declared.length ? [typed, declared] : [declared, typed];
  const allowed = longer.length < 3 ? 0 : longer.length < 7 ? 1 : 2;
  if (longer.length - shorter.length <= allowed) {
    const edits = isSwap(typed, declared) ? 1 : distance(typed, declared);
    if (edits <= allowed) return edits;
  }
  const sharesMost = shorter.length >= 4 && shorter.length >= longer.length * 0.6;
  return sharesMost && (longer.startsWith(shorter) || longer.endsWith(shorter)) ? AFFIX_COST : Infinity;
}

function isSwap(a: string, b: string): boolean {
  let at = 0;
  while (at < a.length && a[at] === b[at]) at++;
  return (
    at + 1 < a.length && a[at] === b[at + 1] && a[at + 1] === b[at] && a.slice(at + 2) === b.slice(at + 2)
  );
}
