import { LimitError } from '../manifest/limits.js';
import { UnavailableError } from '../schema/kind.js';
import { unchecked, type Subject, type Unchecked } from './verdict.js';

/** Only fieldgate's own errors give their message: any other may quote a manifest. */
export function failureOf(subject: Subject, error: unknown): Unchecked {
  if (error instanceof LimitError) return unchecked(subject, 'limit', error.message);
  if (error instanceof UnavailableError) return unchecked(subject, 'unavailable', error.message);
  return unchecked(subject, 'internal', `internal error (${describeFault(error)})`);
}

/** The class of an error and the function that threw it. */
export function describeFault(error: unknown): string {
  if (!(error instanceof Error)) return 'unknown';
  const frames = error.stack?.slice(String(error).length) ?? '';
  const thrower = /^\n\s+at (?:async )?([\w.#]+) \(/.exec(frames)?.[1];
  return thrower === undefined ? error.name : `${error.name} in ${thrower}`;
}
