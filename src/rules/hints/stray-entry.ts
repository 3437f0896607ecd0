// An entry of a map such as `labels` that stands beside the map, and not in it.
import { isObject, valueAt, type Json, type JsonObject } from '../../manifest/json.js';
import type { Path } from '../../manifest/path.js';
import { schemaAt, type Schema } from '../../schema/schema.js';
import { TYPES } from '../../schema/types.js';
import type { Hint } from './hint.js';

const USUAL_LABEL =
  /^(app\.kubernetes\.io\/.*|helm\.sh\/chart|app|k8s-app|chart|release|heritage|component|tier)$/;
const LABEL_VALUE = /^[\w.-]{0,63}$/;
const METADATA_MAPS = ['labels', 'annotations'];

// Thousands of entries may have slipped out of one map. Each index lives only as long as its map.
const positions = new WeakMap<JsonObject, Map<string, number>>();

function positionIn(map: JsonObject, key: string): number {
  const index = (): Map<string, number> => new Map(Object.keys(map).map((name, at) => [name, at]));
  return positions.getOrInsertComputed(map, index).get(key) ?? Infinity;
}

/** No field has a dot or a slash in its name, or is named as the usual labels are. */
export function isPlainlyAnEntry(key: string): boolean {
  return /[./]/.test(key) || USUAL_LABEL.test(key);
}

export function strayEntry(root: Schema, object: JsonObject, path: Path, value: Json): Hint | undefined {
  const key = String(path.at(-1));
  if (typeof value === 'object' || (typeof value !== 'string' && !isPlainlyAnEntry(key))) return undefined;
  const parent = path.slice(0, -1);
  const under = (...steps: string[]): Hint => ({
    type: 'move',
    from: path,
    to: [...parent, ...steps],
    shared: parent.length,
  });
  const isTextMap = (...steps: string[]): boolean => {
    const schema = schemaAt(root, [...parent, ...steps]);
    return typeof schema !== 'string' && schema.values?.types === TYPES.string;
  };
  if (isTextMap('matchLabels')) return under('matchLabels');

  const [siblings, owner] = [valueAt(object, ...parent), schemaAt(root, parent)];
  if (!isObject(siblings) || typeof owner === 'string') return undefined;
  const maps = [...(owner.properties?.keys() ?? [])].filter(
    (name) => Object.hasOwn(siblings, name) && isTextMap(name),
  );
  // A map whose entries all slipped out is left as null.
  const [emptied, rival] = maps.filter((name) => siblings[name] === null);
  if (emptied !== undefined && rival === undefined) return under(emptied);

  const order = [...maps, key].sort((a, b) => positionIn(siblings, a) - positionIn(siblings, b));
  const before = order[order.indexOf(key) - 1];
  const home = [[], ['metadata']].find((steps) => METADATA_MAPS.every((name) => isTextMap(...steps, name)));
  if (before !== undefined && !METADATA_MAPS.includes(before))
    return isPlainlyAnEntry(key) ? under(before) : undefined;
  if (home === undefined || (before === undefined && !isPlainlyAnEntry(key))) return undefined;
  // A stray entry of a Secret may be one of its secrets, and metadata is shown to many more readers.
  if (object.kind === 'Secret' && parent.length === 0 && !USUAL_LABEL.test(key)) return undefined;
  if (!LABEL_VALUE.test(String(value))) return under(...home, 'annotations');
  if (USUAL_LABEL.test(key)) return under(...home, 'labels');
  // Most keys with a prefix are annotations.
  return under(...home, before ?? (key.includes('/') ? 'annotations' : 'labels'));
}
