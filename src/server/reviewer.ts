import { admitUnread, admitWrite, type Environment } from '../admission/admit.js';
import type { Decision } from '../admission/decision.js';
import { readRequest, withoutObjects, type AdmissionRequest } from '../admission/review.js';
import { route, type RoutedWrite } from '../admission/route.js';
import { gapOf } from '../pipeline/failure.js';
import type { Gap } from '../pipeline/verdict.js';

/** A review in progress. It holds none of the request's objects, so that one that waits weighs only its body. */
export interface Review {
  request: AdmissionRequest;
  /** Never rejects. Gives nothing for a request that is never denied. */
  decision?: Promise<Decision | undefined>;
}

/** Says why a body is no review, or starts it. */
export type Reviewer = (body: Uint8Array, timeoutMs: number) => Review | string;

/** A review for a worker. */
export interface Offloaded {
  body: Uint8Array;
  /** Whose turn it takes. Cluster-scoped objects share the empty name. */
  namespace: string;
  /** When its answer is due, by `Date.now()`. */
  deadline: number;
  timedOut: AbortSignal;
}

type Offload = (review: Offloaded) => Promise<Decision | undefined>;

// The work on an object grows with its size. A record's size says little, since it is packed.
const MAX_MAIN_THREAD_OBJECT_BYTES = 64 * 1024;

class DeadlineError extends Error {}
export class QueueFullError extends Error {}

/** Reviews what is small here and the rest elsewhere, and answers for both when they fail or run out of time. */
export function createReviewer(environment: Environment, offload: Offload): Reviewer {
  const inTime = async (
    work: Promise<Decision | undefined>,
    write: RoutedWrite,
    timeoutMs: number,
    cancel?: AbortController,
  ): Promise<Decision | undefined> => {
    let timer: NodeJS.Timeout | undefined;
    try {
      return await new Promise((resolve, reject) => {
        timer = setTimeout(() => {
          reject(new DeadlineError());
          cancel?.abort();
        }, timeoutMs);
        work.then(resolve, reject);
      });
    } catch (error) {
      return await admitUnread(write, overloadOf(error) ?? gapOf(error), environment.modes);
    } finally {
      clearTimeout(timer);
    }
  };

  return (body, timeoutMs) => {
    const request = readRequest(body);
    if (typeof request === 'string') return request;
    const write = route(request);
    if (write === undefined) return { request };
    const { origin, subject, client } = write;
    const objects = request.oldObject ? 2 : 1;
    const isSmall = origin !== 'release' && body.length <= objects * MAX_MAIN_THREAD_OBJECT_BYTES;
    const cancel = isSmall ? undefined : new AbortController();
    const deadline = Date.now() + timeoutMs;
    const work = cancel
      ? offload({ body, namespace: subject.namespace ?? '', deadline, timedOut: cancel.signal })
      : admitWrite(write, environment, deadline);
    return {
      request: withoutObjects(request),
      decision: inTime(work, { origin, subject, client }, timeoutMs, cancel),
    };
  };
}

function overloadOf(error: unknown): Gap | undefined {
  if (error instanceof DeadlineError)
    return { cause: 'overload', reason: 'there was no verdict before the timeout' };
  if (error instanceof QueueFullError)
    return { cause: 'overload', reason: 'too many large requests are waiting' };
  return undefined;
}
