// The entry point of a worker thread.
import { workerData, type MessagePort } from 'node:worker_threads';
import { admitWrite } from '../admission/admit.js';
import type { Decision } from '../admission/decision.js';
import { readRequest } from '../admission/review.js';
import { route } from '../admission/route.js';
import { toPolicy, type Configuration } from '../configuration/policy.js';
import { cachingCrds } from '../manifest/crd-cache.js';
import { workerSources } from './worker-port.js';

export interface Task {
  /** The review, as it came. */
  body: Uint8Array;
  port: MessagePort;
  /** Set to 1 by a worker that has made a review before. Shared memory outlives a worker that runs out of its own. */
  isWorkerUsed: Int32Array;
}

export interface WorkerData {
  configuration: Configuration;
  clusterCalls: string[];
}

const { configuration, clusterCalls } = workerData as WorkerData;
const policy = toPolicy(configuration);
const sourcesOn = workerSources(clusterCalls);
const parse = cachingCrds();
let isUsed = false;

export default async function run({ body, port, isWorkerUsed }: Task): Promise<Decision | undefined> {
  isWorkerUsed[0] = Number(isUsed);
  isUsed = true;
  const request = readRequest(body);
  const write = typeof request === 'string' ? undefined : route(request);
  return write && admitWrite(write, { policy, parse, ...sourcesOn(port) });
}
