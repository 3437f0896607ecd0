import { setTimeout as sleep } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import { UnavailableError } from '../schema/kind.js';
import { ApiError } from './api.js';
import { tokenBucket } from './token-bucket.js';

/**
 * Gives the result of a read that began at or after `since`, a time from `performance.now()`.
 * An earlier read could have missed the change that the caller is waiting to see.
 * With `-Infinity`, the result is kept for all later callers. A failure never is.
 */
export type SharedReads = <T>(key: string, since: number, read: () => Promise<T>) => Promise<T>;

const KEY_GAP_MS = 100;
const READS_PER_SECOND = 100;
const BURST = 200;
const MAX_WAIT_MS = 1000;
// With the rate, this bounds how many answers are held.
const KEEP_MS = 1000;

/** Stops waiting for a read, which goes on for those who share it. */
export function within<T>(ms: number, read: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new ApiError('the API server did not answer in time')), ms);
    read.finally(() => clearTimeout(timer)).then(resolve, reject);
  });
}

/** Shares reads among concurrent reviews, and spaces them out: by key, and in all. */
export function sharedReads(): SharedReads {
  const latest = new LRUCache<string, { startsAt: number; result: Promise<unknown> }>({ max: 1000 });
  const bucket = tokenBucket(READS_PER_SECOND, BURST);
  return <T>(key: string, since: number, read: () => Promise<T>): Promise<T> => {
    const last = latest.get(key);
    if (last !== undefined && last.startsAt >= since) return last.result as Promise<T>;
    const queued = bucket.reserve(MAX_WAIT_MS);
    if (queued === undefined)
      return Promise.reject(new UnavailableError('too many reads of the API server at once'));

    const now = performance.now();
    const wait = Math.max(queued, (last?.startsAt ?? -Infinity) + KEY_GAP_MS - now);
    const start = (): Promise<T> => {
      entry.startsAt = performance.now();
      return read();
    };
    // Until it starts, the read is late enough for everyone.
    const entry = { startsAt: Infinity, result: (wait > 0 ? sleep(wait) : Promise.resolve()).then(start) };
    latest.set(key, entry);
    const forget = (): void => {
      if (latest.peek(key) === entry) latest.delete(key);
    };
    entry.result.then(() => since > -Infinity && setTimeout(forget, KEEP_MS).unref(), forget);
    return entry.result;
  };
}
