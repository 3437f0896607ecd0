// `--set password=abc,tail==` makes a key of the password's tail, and no output may show that.
import { nodesOf } from '../../templates/value-tree.js';
import { isObject, type Json, type JsonObject } from '../../manifest/json.js';

const SECRET_NAME =
  /(pass(word|wd|phrase)?|pwd|secret|token|.key|credentials?|dsn|ur[il]|connection(string)?)$/i;
const WORD = /k8s|[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+/g;
const MIN_MEAN_WORD_LENGTH = 2.75;

/** Tells whether a top-level key, which is like none that the chart knows, is likely such a piece. */
export function splitOffIn(values: JsonObject): (key: string) => boolean {
  let secrets: string[] | undefined;
  return (key) => {
    // A dot in the piece makes a chain of maps, and its "=" one value at the end.
    const keys = [key];
    let value: Json | undefined = values[key];
    while (isObject(value) && Object.keys(value).length === 1) {
      keys.push(...Object.keys(value));
      [value] = Object.values(value);
    }
    if (typeof value !== 'string' && typeof value !== 'number') return false;
    if (String(value).startsWith('=') || keys.some(looksRandom)) return true;

    secrets ??= nodesOf(values).flatMap(({ step, value: text }) =>
      typeof text === 'string' && SECRET_NAME.test(String(step)) ? [String(step)] : [],
    );
    // One sign alone fits many a stray setting.
    const signs = [
      secrets.length > (SECRET_NAME.test(keys.at(-1) ?? '') ? 1 : 0),
      value === '',
      keys.every((name) => /^([A-Z]?[a-z]*|[A-Z]+)\d*$/.test(name)),
    ];
    return signs.filter(Boolean).length > 1;
  };
}

function looksRandom(key: string): boolean {
  const words = key.match(WORD) ?? [];
  return key.includes('/') || (words.length > 2 && key.length / words.length < MIN_MEAN_WORD_LENGTH);
}
