// The entry point of a worker thread.
import type { MessagePort } from 'node:worker_threads';
import { workerData } from 'piscina';
import type { Decision } from '../admission/decision.js';
import { reviewRecord } from '../admission/review-record.js';
import type { RecordReview } from '../admission/route.js';
import type { Configuration } from '../check/configuration.js';
import { toPolicy } from '../check/policy.js';
import { workerSources } from './worker-port.js';

export interface RecordTask {
  review: RecordReview;
  port: MessagePort;
}

const policy = toPolicy(workerData as Configuration);
const sourcesOn = workerSources();

export default function run({ review, port }: RecordTask): Promise<Decision> {
  return reviewRecord(review, { policy, ...sourcesOn(port) });
}
