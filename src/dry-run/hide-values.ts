// A policy, a webhook or a quota may quote any part of an object.
import { isObject, stringAt, valueAt, type Json, type JsonObject } from '../manifest/json.js';
import { shorten } from '../manifest/path.js';

const HIDDEN = '(hidden)';
const MAX_READ_LENGTH = 4000;
const MAX_SHOWN_LENGTH = 700;
/** A shorter value is hidden only where it stands alone, or "a" would be taken out of every word. */
const MIN_EMBEDDED_LENGTH = 6;
const PIECE = /"[^"]+"|'[^']+'|[\p{L}\p{N}]+(?:[-_.+/@][\p{L}\p{N}]+)*/gu;
const PLAIN_WORD = /^(\p{L}\p{Ll}*|.{1,3})$/u;
const LETTER = /[\p{L}\p{N}]/u;

/**
 * The text on one line, without the values of these objects. A piece of a value is hidden too, if it is in quotes or
 * is no plain word. Of a Secret's data every piece is.
 */
export function hideValues(text: string, objects: readonly JsonObject[]): string {
  const secrets = objects.flatMap(secretsOf);
  const names = new Set(objects.flatMap(namesOf));
  const values = [...new Set([...objects.flatMap(valuesOf), ...secrets])].filter(
    (value) => !names.has(value),
  );
  const isHidden = new Array<boolean>(Math.min(text.length, MAX_READ_LENGTH)).fill(false);
  const spellings = values.flatMap((value) => [value.trim(), JSON.stringify(value).slice(1, -1)]);
  for (const value of spellings.filter(Boolean)) {
    for (let at = text.indexOf(value); at >= 0 && at < isHidden.length; at = text.indexOf(value, at + 1)) {
      const isAlone = !LETTER.test(text.charAt(at - 1) + text.charAt(at + value.length));
      if (isAlone || value.length >= MIN_EMBEDDED_LENGTH) isHidden.fill(true, at, at + value.length);
    }
  }

  const read = text.slice(0, isHidden.length);
  const hidePieces = (part: string, offset: number): void => {
    for (const { 0: found, index } of part.matchAll(PIECE)) {
      const quote = /^["']/.test(found) ? 1 : 0;
      const [piece, at] = [found.slice(quote, found.length - quote), offset + index + quote];
      const holders = quote === 0 && PLAIN_WORD.test(piece) ? (piece.length > 3 ? secrets : []) : values;
      if (!names.has(piece) && holders.some((value) => value.includes(piece)))
        isHidden.fill(true, at, at + piece.length);
      else if (quote === 1) hidePieces(piece, at);
    }
  };
  hidePieces(read, 0);

  const shown = isHidden.map((hidden, at) => (hidden ? (isHidden[at - 1] ? '' : HIDDEN) : read.charAt(at)));
  return shorten(shown.join('').replace(/\s+/g, ' ').trim(), MAX_SHOWN_LENGTH);
}

/** What every report shows anyway. */
function namesOf(object: JsonObject): string[] {
  const paths = [['apiVersion'], ['kind'], ['metadata', 'name'], ['metadata', 'namespace']];
  return paths.flatMap((path) => stringAt(object, ...path) ?? []);
}

function valuesOf({ metadata, ...rest }: JsonObject): string[] {
  return scalarsOf([rest, valueAt(metadata, 'labels') ?? null, valueAt(metadata, 'annotations') ?? null]);
}

function secretsOf({ kind, data, stringData }: JsonObject): string[] {
  if (kind !== 'Secret') return [];
  const plain = scalarsOf(stringData);
  return [
    ...plain,
    ...plain.map((value) => Buffer.from(value).toString('base64')),
    ...scalarsOf(data).map((value) => Buffer.from(value, 'base64').toString()),
  ];
}

function scalarsOf(value: Json | undefined): string[] {
  if (Array.isArray(value) || isObject(value)) return Object.values(value).flatMap(scalarsOf);
  return typeof value === 'string' || typeof value === 'number' ? [String(value)] : [];
}
