// The entry point of a worker thread.
import { workerData, type MessagePort } from 'node:worker_threads';
import type { Decision } from '../admission/decision.js';
import { admitRecord } from '../admission/admit.js';
import type { RecordWrite } from '../admission/route.js';
import type { Configuration } from '../configuration/policy.js';
import { toPolicy } from '../configuration/policy.js';
import { workerSources } from './worker-port.js';

export interface RecordTask {
  write: RecordWrite;
  port: MessagePort;
}

const policy = toPolicy(workerData as Configuration);
const sourcesOn = workerSources();

export default function run({ write, port }: RecordTask): Promise<Decision> {
  return admitRecord(write, { policy, ...sourcesOn(port) });
}
