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

  // A map whose entries all slipped out is left as null.
  const siblings = valueAt(object, ...parent);
  const keys = isObject(siblings) ? Object.keys(siblings) : [];
  const [emptied, rival] = keys.filter((name) => valueAt(siblings, name) === null && isTextMap(name));
  if (emptied !== undefined && rival === undefined) return under(emptied);

  const before = keys.slice(0, keys.indexOf(key)).findLast((name) => isTextMap(name));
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
