import { admitObject, admitUnread, type Environment } from '../admission/admit.js';
import type { Decision } from '../admission/decision.js';
import type { AdmissionRequest } from '../admission/review.js';
import { route, type RecordWrite } from '../admission/route.js';
import { gapOf } from '../pipeline/failure.js';
import type { Gap } from '../pipeline/verdict.js';
import { QueueFullError } from './turn-queue.js';

/** Never rejects. Gives nothing for a request that is never denied. */
export type Reviewer = (request: AdmissionRequest, timeoutMs: number) => Promise<Decision | undefined>;

class DeadlineError extends Error {}

/** Sends each request to its origin, and answers for that when it fails or runs out of time. */
export function createReviewer(
  environment: Environment,
  admitRecord: (write: RecordWrite, signal: AbortSignal) => Promise<Decision>,
): Reviewer {
  return async (request, timeoutMs) => {
    const write = route(request);
    if (write === undefined) return undefined;
    let timer: NodeJS.Timeout | undefined;
    let cancel: AbortController | undefined;
    try {
      return await new Promise<Decision>((resolve, reject) => {
        timer = setTimeout(() => {
          reject(new DeadlineError());
          cancel?.abort();
        }, timeoutMs);
        const work =
          write.origin === 'release'
            ? admitRecord(write, (cancel = new AbortController()).signal)
            : admitObject(write, environment);
        work.then(resolve, reject);
      });
    } catch (error) {
      return await admitUnread(write, overloadOf(error) ?? gapOf(error), environment.modes);
    } finally {
      clearTimeout(timer);
    }
  };
}

function overloadOf(error: unknown): Gap | undefined {
  if (error instanceof DeadlineError)
    return { cause: 'overload', reason: 'there was no verdict before the timeout' };
  if (error instanceof QueueFullError)
    return { cause: 'overload', reason: 'too many release records are waiting' };
  return undefined;
}
