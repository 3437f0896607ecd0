// The shapes that many rules across fields share.
import { isObject, type Json, type JsonObject } from '../../manifest/json.js';
import type { Path } from '../../manifest/path.js';
import { schemaAt, type Schema } from '../../schema/schema.js';
import type { Syntax } from '../syntax/syntax.js';
import { isSet, listOf } from './go-values.js';
import type { Broken, Candidate } from './table.js';

type Choice = (object: JsonObject, broken: Broken, candidate: Candidate, path: Path) => void;

const inWords = (fields: readonly string[]): string =>
  `${fields.slice(0, -1).join(', ')} and ${fields.at(-1) ?? ''}`;

/** A surplus is reported at the last of the fields that is set, so list gated fields last. */
export function atMostOne(owner: string, fields: readonly string[]): Choice {
  return (object, broken) => {
    let first: string | undefined;
    let last: string | undefined;
    for (const field of fields) {
      if (!isSet(object[field])) continue;
      first ??= field;
      last = field;
    }
    if (last !== undefined && first !== last)
      broken(`${owner} may have only one of ${inWords(fields)}`, last);
  };
}

/** None of the fields need be set if another declared field holds a map, which may be a newer choice. */
export function exactlyOne(owner: string, fields: readonly string[]): Choice {
  const surplus = atMostOne(owner, fields);
  return (object, broken, candidate, path) => {
    if (fields.some((field) => isSet(object[field]))) surplus(object, broken, candidate, path);
    else if (!hasOtherChoice(object, schemaAt(candidate.schema, path)))
      broken(`${owner} needs one of ${inWords(fields)}`);
  };
}

function hasOtherChoice(object: JsonObject, schema: Schema | string): boolean {
  if (typeof schema === 'string') return true;
  return Object.keys(object).some((key) => isObject(object[key]) && schema.properties?.has(key));
}

/** For a map whose `type` says which other field it has. */
export function needsOnly(
  object: JsonObject,
  broken: Broken,
  discriminator: string,
  members: Readonly<Record<string, string>>,
): void {
  const chosen = object[discriminator];
  if (typeof chosen !== 'string' || !Object.hasOwn(members, chosen)) return;
  for (const [type, field] of Object.entries(members)) {
    if (type === chosen && !isSet(object[field])) broken(`${discriminator} ${type} needs ${field}`, field);
    if (type !== chosen && isSet(object[field]))
      broken(`${field} is only for ${discriminator} ${type}`, field);
  }
}

/** Gives a function that tells whether it has been called with the same key before. */
export function repeats(): (key: Json | undefined) => boolean {
  const seen = new Set<Json | undefined>();
  return (key) => seen.size === seen.add(key).size;
}

export const noRepeats: Syntax = {
  demand: 'have no item twice',
  accepts: (list) =>
    !listOf(list)
      .map((item) => JSON.stringify(item))
      .some(repeats()),
};
