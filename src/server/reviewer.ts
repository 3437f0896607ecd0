import type { Decision } from '../admission/decision.js';
import type { Gate } from '../admission/gate.js';
import { lastAppliedOf } from '../admission/last-applied.js';
import { reviewHead } from '../admission/review-head.js';
import { reviewObject } from '../admission/review-object.js';
import type { AdmissionRequest } from '../admission/review.js';
import { decideUnread, route, subjectOfRequest, type RecordReview } from '../admission/route.js';
import { failureOf } from '../check/failure.js';
import { unchecked } from '../check/verdict.js';
import { QueueFullError } from './turn-queue.js';

/** Neither function rejects. */
export interface Reviewer {
  /** Gives nothing where the start of a request is not enough. */
  head: (head: AdmissionRequest) => Promise<Decision | undefined>;
  /** Gives nothing for a request that is never denied. */
  whole: (request: AdmissionRequest, timeoutMs: number) => Promise<Decision | undefined>;
}

class DeadlineError extends Error {}

/** Sends each request to its origins, and answers for them when they fail or run out of time. */
export function createReviewer(
  gate: Gate,
  reviewRecord: (review: RecordReview, signal: AbortSignal) => Promise<Decision>,
): Reviewer {
  const whole: Reviewer['whole'] = async (request, timeoutMs) => {
    const target = route(request);
    if (target.to === 'pass') return undefined;
    let timer: NodeJS.Timeout | undefined;
    let cancel: AbortController | undefined;
    try {
      return await new Promise<Decision>((resolve, reject) => {
        timer = setTimeout(() => {
          reject(new DeadlineError());
          cancel?.abort();
        }, timeoutMs);
        const work =
          target.to === 'record'
            ? reviewRecord(target.review, (cancel = new AbortController()).signal)
            : reviewObject(request, target.object, gate);
        work.then(resolve, reject);
      });
    } catch (error) {
      const subject = subjectOfRequest(request);
      const origin =
        target.to === 'record' ? 'release' : lastAppliedOf(target.object) ? 'annotation' : 'object';
      const overload = overloadOf(error);
      const verdict =
        overload === undefined ? failureOf(subject, error) : unchecked(subject, 'overload', overload);
      return await decideUnread(origin, verdict, gate.modes);
    } finally {
      clearTimeout(timer);
    }
  };
  // The review of the whole request meets the same fault, and reports it.
  return { head: (head) => reviewHead(head, gate).catch(() => undefined), whole };
}

function overloadOf(error: unknown): string | undefined {
  if (error instanceof DeadlineError) return 'there was no verdict before the timeout';
  return error instanceof QueueFullError ? 'too many release records are waiting' : undefined;
}
