// Anyone may ask for a verdict, so none may tell whether a guess at a stored secret is right.
import { LAST_APPLIED } from '../manifest/annotations.js';
import { isObject, type Json, type JsonObject } from '../manifest/json.js';

const SECRET_TEXTS = new Set(['command', 'args']);
const SECRET_ENTRIES = new Set(['env', 'httpHeaders']);

/** A built-in object with only the shape of its env values, commands, args and probe headers. */
export function hideSecrets(object: JsonObject): JsonObject {
  return hideIn(object, '') as JsonObject;
}

function hide(value: Json): Json {
  return typeof value === 'string' && value !== '' ? 'hidden' : value;
}

function hideIn(value: Json, key: string): Json {
  if (Array.isArray(value))
    return value.map((item) => (SECRET_TEXTS.has(key) ? hide(item) : hideIn(item, key)));
  if (!isObject(value) || key === 'fieldsV1') return value;
  return Object.fromEntries(
    Object.entries(value).map(([name, child = null]) => {
      const isSecret = name === LAST_APPLIED || (name === 'value' && SECRET_ENTRIES.has(key));
      return [name, isSecret ? hide(child) : hideIn(child, name)];
    }),
  );
}
