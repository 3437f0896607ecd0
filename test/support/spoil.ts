// Spoils one value of an object, and leaves its fields' names and types alone.
import { isObject, valueAt } from '../../src/manifest/json.js';
import { childSchema } from '../../src/schema/schema.js';

const ADDRESS = new Set(['apiVersion', 'kind', 'metadata', 'metadata.namespace']);
const ODD = [...' _+/:.,*%$=é-', '..', '\n'];
const NUMBERS = [-1, 0, 1, 2, 101, 512, 65_536, 2 ** 31 - 1, 2 ** 31];

/** For each kind, the places of each path. List indexes and the keys of free maps do not make a new path. */
function placesByKind(schemas) {
  const kinds = new Map();
  for (const [object, root] of schemas) {
    const kind = `${object.apiVersion} ${object.kind}`;
    const paths = kinds.get(kind) ?? kinds.set(kind, new Map()).get(kind);
    const visit = (value, schema, path, name) => {
      if (typeof value !== 'object' || value === null) return;
      for (const [step, child] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
        const isField = schema?.properties?.has(step);
        const here = schema === undefined ? name : `${name}.${isField ? step : '*'}`;
        const place = { object, path: [...path, step], isFreeKey: !isField && schema?.values !== undefined };
        if (!ADDRESS.has(place.path.join('.')))
          (paths.get(here) ?? paths.set(here, []).get(here)).push(place);
        visit(child, schema && childSchema(schema, step), place.path, here);
      }
    };
    visit(object, root, [], '');
  }
  return [...kinds.values()].map((paths) => [...paths.values()]);
}

function textSpoilers(text, { pick, below }) {
  const at = pick([0, text.length, below(text.length + 1)]);
  const inOtherCase = [text.toUpperCase(), text.toLowerCase(), text.charAt(0).toUpperCase() + text.slice(1)];
  return {
    'other case': () =>
      pick(inOtherCase.filter((other) => other !== text).concat(text === '' ? 'A' : [])) ?? `${text}A`,
    'too long': () =>
      text.padEnd(pick([16, 53, 64, 254, 4097].filter((length) => length > text.length)) ?? 0, 'a'),
    'odd characters': () => text.slice(0, at) + pick(ODD) + text.slice(at),
  };
}

/** The ways to spoil one place, by name. Each changes `object`. */
function spoilersOf(object, { path, isFreeKey }, others, random) {
  const [parent, step] = [valueAt(object, ...path.slice(0, -1)), path.at(-1)];
  const value = parent[step];
  const donor = random.pick(others);
  const donated = structuredClone(valueAt(donor.object, ...donor.path));
  const spoilers = {
    removed: () => (Array.isArray(parent) ? parent.splice(step, 1) : delete parent[step]),
  };
  const replace = (how, make) => (spoilers[how] = () => (parent[step] = make()));
  if (Array.isArray(parent)) spoilers.repeated = () => parent.push(structuredClone(value));
  if (JSON.stringify(donated) !== JSON.stringify(value)) replace('from another document', () => donated);
  if (typeof value === 'boolean') replace('flipped', () => !value);
  else if (typeof value === 'number') replace('out of range', () => random.pick(NUMBERS));
  else if (value !== null) replace('empty', () => new value.constructor().valueOf());
  if (typeof value === 'string') {
    for (const [how, make] of Object.entries(textSpoilers(value, random))) replace(how, make);
  }
  const siblings =
    isObject(value) && isObject(donated) ? Object.keys(donated).filter((key) => !(key in value)) : [];
  if (siblings.length > 0) {
    const key = random.pick(siblings);
    spoilers['a sibling from another document'] = () => (value[key] = donated[key]);
  }
  if (isFreeKey) {
    spoilers['odd key'] = () => {
      delete parent[step];
      parent[random.pick(Object.values(textSpoilers(step, random)))()] = value;
    };
  }
  return spoilers;
}

/** Takes a map of objects to their schemas. Gives a function that draws a kind, then one of its paths, then a way to spoil it, each evenly. */
export function spoiler(schemas, random) {
  const kinds = placesByKind(schemas);
  return () => {
    const places = random.pick(random.pick(kinds));
    const place = random.pick(places);
    const object = structuredClone(place.object);
    const [how, spoil] = random.pick(Object.entries(spoilersOf(object, place, places, random)));
    spoil();
    return { object, path: place.path, how };
  };
}
