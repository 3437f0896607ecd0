import { RecordError } from '../helm/stored-record.js';
import { LimitError } from '../manifest/limits.js';
import { UnavailableError } from '../schema/kind.js';
import type { Gap, Subject, Unchecked } from './verdict.js';

export class TooManyErrors extends Error {}

/** Only fieldgate's own errors give their message: any other may quote a manifest. */
export function gapOf(error: unknown): Gap {
  if (error instanceof LimitError) return { cause: 'limit', reason: error.message };
  if (error instanceof TooManyErrors)
    return { cause: 'overload', reason: 'the search stopped after too many findings' };
  if (error instanceof UnavailableError) return { cause: 'unavailable', reason: error.message };
  if (error instanceof RecordError)
    return { cause: 'unreadable', reason: `the release record cannot be read: ${error.message}` };
  return { cause: 'internal', reason: `internal error (${describeError(error)})` };
}

export function failureOf(subject: Subject, error: unknown): Unchecked {
  return { status: 'unchecked', subject, ...gapOf(error) };
}

/** The class of an error and the function that threw it. */
export function describeError(error: unknown): string {
  if (!(error instanceof Error)) return 'unknown';
  const frames = error.stack?.slice(String(error).length) ?? '';
  const thrower = /^\n\s+at (?:async )?([\w.#]+) \(/.exec(frames)?.[1];
  return thrower === undefined ? error.name : `${error.name} in ${thrower}`;
}
