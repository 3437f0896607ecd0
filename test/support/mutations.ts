import { isObject, valueAt } from '../../src/manifest/json.js';

const IDENTITY = new Set(['apiVersion', 'kind', 'metadata', 'metadata.name']);
const OTHER_VALUES = ['text', '', 7, 0.5, -1, true, [], {}, ['text'], { other: 1 }, [{ other: 1 }], [null]];

/** The path of every key and list item, but those that say which object it is. */
export function pathsIn(value, path = []) {
  if (typeof value !== 'object' || value === null) return [];
  const entries = Array.isArray(value) ? [...value.entries()] : Object.entries(value);
  return entries.flatMap(([step, child]) => {
    const here = [...path, step];
    return [...(IDENTITY.has(here.join('.')) ? [] : [here]), ...pathsIn(child, here)];
  });
}

export const keysIn = (object) => pathsIn(object).filter((path) => typeof path.at(-1) === 'string');

export function misspell(name, { below, pick }) {
  const at = below(name.length);
  const letter = pick('abcdefghijklmnopqrstuvwxyz');
  const [before, here, after] = [name.slice(0, at), name.charAt(at), name.slice(at + 1)];
  return pick([
    before + after,
    before + letter + here + after,
    before + letter + after,
    before + after.charAt(0) + here + after.slice(1),
    before + (here === here.toUpperCase() ? here.toLowerCase() : here.toUpperCase()) + after,
    name.endsWith('s') ? name.slice(0, -1) : `${name}s`,
  ]);
}

/** Moves a field in place. Gives its new path, or nothing if that is taken. */
export function relocate(object, from, toParent, name = from.at(-1)) {
  const [source, target] = [valueAt(object, ...from.slice(0, -1)), valueAt(object, ...toParent)];
  if (name === '' || Object.hasOwn(target, name)) return undefined;
  target[name] = source[from.at(-1)];
  delete source[from.at(-1)];
  return [...toParent, name];
}

/** The maps that a field could be put into: all but those inside it. */
export function homesFor(object, field) {
  const isInside = (path) => field.every((step, index) => path[index] === step);
  return [[], ['metadata'], ...pathsIn(object)].filter(
    (path) => isObject(valueAt(object, ...path)) && !isInside(path),
  );
}

/** A copy with one to three fields renamed, moved, nulled, retyped or repeated. */
export function mutate(original, random) {
  const object = JSON.parse(JSON.stringify(original));
  for (let left = 1 + random.below(3); left > 0; left--) {
    const path = random.pick(pathsIn(object));
    if (path === undefined) break;
    const [parent, step] = [valueAt(object, ...path.slice(0, -1)), path.at(-1)];
    const changes = [
      () => (parent[step] = null),
      () => (parent[step] = structuredClone(random.pick(OTHER_VALUES))),
      ...(typeof step === 'number'
        ? [() => parent.push(structuredClone(parent[step]))]
        : [
            () => relocate(object, path, path.slice(0, -1), misspell(step, random)),
            () => relocate(object, path, random.pick(homesFor(object, path))),
          ]),
    ];
    random.pick(changes)();
  }
  return object;
}
