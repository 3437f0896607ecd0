// The ways through a template's keys that may have led to a field of a manifest.
import { stringAt, valueAt, type Json } from '../manifest/json.js';
import type { Manifest } from '../manifest/manifest.js';
import { keysOf, type Path } from '../manifest/path.js';
import { ANY_KEY } from '../templates/operand.js';
import { ITEM, readKey, type Blank, type TemplateKey } from '../templates/template-keys.js';
import type { Flow } from '../templates/value-flow.js';

export interface Routes {
  /** The lines that spell out the field, or a map in braces that has it. */
  lines: TemplateKey[];
  /** The blanks that may have printed a map or list around it. `depth` is the length of the path to that. */
  around: (Blank & { depth: number })[];
  /** The blanks of the lines that may have printed it under a computed key. */
  computed: Blank[];
}

export function routesTo(
  flow: Flow,
  documents: TemplateKey[],
  { object, type }: Manifest,
  path: Path,
): Routes {
  const routes: Routes = { lines: [], around: [], computed: [] };
  const field = keysOf(path).at(-1) ?? '';
  let keys = narrowed(documents, 'kind', type.kind);
  for (const [depth, step] of path.entries()) {
    for (const key of keys) {
      flow.spend(1 + key.blanks.length + (key.rest.length >> 4));
      for (const blank of key.blanks) routes.around.push({ ...blank, depth });
      if (/^[{[]/.test(key.rest) && keysIn(key.rest).includes(field)) routes.lines.push(key);
    }
    const below = (name: string): TemplateKey[] => keys.flatMap(({ children }) => children.get(name) ?? []);
    if (typeof step === 'number') {
      const items = below(ITEM);
      flow.spend(items.length);
      keys = narrowed(items, 'name', stringAt(valueAt(object, ...path.slice(0, depth + 1)), 'name'));
    } else if (depth < path.length - 1) {
      keys = [...below(step), ...below(ANY_KEY)];
    } else {
      routes.computed = below(ANY_KEY).flatMap(({ blanks }) => blanks);
      keys = below(step);
    }
  }
  flow.spend(keys.length + routes.computed.length);
  return { ...routes, lines: [...keys, ...routes.lines] };
}

/** Whether a key's line gives this value. Nothing, if the line alone does not tell. */
export function gives({ rest, blanks }: TemplateKey, value: Json | undefined): boolean | undefined {
  const text = /^["']?([\w./:-]+)["']?(?: +#.*)?$/.exec(rest)?.[1];
  if (text === undefined || blanks.length > 0 || value === null) return undefined;
  if (typeof value === 'object') return false;
  // A number or a boolean can be written in several ways.
  return text === String(value) || (typeof value === 'string' ? false : undefined);
}

/** The documents or items whose `kind` or `name` has this value. Failing that, those where it is computed. */
function narrowed(keys: TemplateKey[], field: string, value: string | undefined): TemplateKey[] {
  if (value === undefined) return keys;
  const answersOf = ({ children }: TemplateKey): (boolean | undefined)[] =>
    children.get(field)?.map((key) => gives(key, value)) ?? [undefined];
  const sure = keys.filter((key) => answersOf(key).includes(true));
  return sure.length > 0 ? sure : keys.filter((key) => answersOf(key).includes(undefined));
}

export function keysIn(line: string): string[] {
  return [...line.matchAll(/(?<![\w./-])([\w./-]+["']?):/g)].map(([, key = '']) => readKey(key));
}
