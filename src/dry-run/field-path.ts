import { isObject, valueAt, type Json } from '../manifest/json.js';
import type { Path } from '../manifest/path.js';

const INDEX = /^\[(\d+)\]/;
const KEYED_ITEM = /^\[((?:\w+=(?:"(?:[^"\\]|\\.)*"|[^,\]]*),?)+)\]/;
const KEY_AND_VALUE = /(\w+)=("(?:[^"\\]|\\.)*"|[^,]*)/g;
const FIELD_NAME = /^\.([A-Za-z]\w*)(?=[.[]|$)/;

/**
 * Reads the server's name for a field: `spec.ports[0].port`, `data[a.b]` or `.spec.containers[name="web"].image`.
 * Keys may hold dots, so it follows the object. It ends before whatever may be a value.
 */
export function fieldPath(field: string, object: Json): Path {
  const path: (string | number)[] = [];
  let rest = field.startsWith('.') ? field : `.${field}`;
  for (;;) {
    const step = nextStep(rest, valueAt(object, ...path));
    if (step === undefined) return path;
    path.push(step.key);
    rest = rest.slice(step.length);
  }
}

function nextStep(
  rest: string,
  parent: Json | undefined,
): { key: string | number; length: number } | undefined {
  const [own] = Object.keys(isObject(parent) ? parent : {})
    .flatMap((key) => [`.${key}`, `[${key}]`].map((text) => ({ key, text, length: text.length })))
    .filter(({ text, length }) => rest.startsWith(text) && '.['.includes(rest.charAt(length)))
    .sort((one, other) => other.length - one.length);
  if (own !== undefined) return own;

  const [item, keys] = KEYED_ITEM.exec(rest) ?? [];
  if (item !== undefined) {
    const wanted = [...(keys ?? '').matchAll(KEY_AND_VALUE)];
    // The server fills in a key that has a default, such as a port's protocol.
    const index = (Array.isArray(parent) ? parent : []).findIndex((entry) =>
      wanted.every(([, key = '', value]) => [value, undefined].includes(JSON.stringify(valueAt(entry, key)))),
    );
    return index < 0 ? undefined : { key: index, length: item.length };
  }
  const [indexed, index] = INDEX.exec(rest) ?? [];
  if (indexed !== undefined) return { key: Number(index), length: indexed.length };
  const [named, name] = FIELD_NAME.exec(rest) ?? [];
  return named === undefined || name === undefined ? undefined : { key: name, length: named.length };
}
