// The entry point of a worker thread.
import { parentPort, workerData, type MessagePort } from 'node:worker_threads';
import { admitUnread, admitWrite } from '../admission/admit.js';
import type { Decision } from '../admission/decision.js';
import { readRequest } from '../admission/review.js';
import { route } from '../admission/route.js';
import { toPolicy, type Configuration } from '../configuration/policy.js';
import { cachingCrds } from '../manifest/crd-cache.js';
import { gapOf } from '../pipeline/failure.js';
import { mainThread, type Offer, type WorkerSources } from './worker-port.js';

export interface Task extends Offer {
  /** The review, as it came. */
  body: Uint8Array;
  /** When its answer is due, by `Date.now()`. */
  deadline: number;
  port: MessagePort;
}

export interface WorkerData {
  configuration: Configuration;
}

const policy = toPolicy((workerData as WorkerData).configuration);
const connect = mainThread();
const parse = cachingCrds();

async function review({ body, deadline }: Task, sources: WorkerSources): Promise<Decision | undefined> {
  const request = readRequest(body);
  const write = typeof request === 'string' ? undefined : route(request);
  if (write === undefined) return undefined;
  try {
    return await admitWrite(write, { policy, parse, ...sources }, deadline);
  } catch (error) {
    return admitUnread(write, gapOf(error), sources.modes);
  }
}

parentPort?.on('message', (task: Task | 'probe') => {
  if (task === 'probe') return parentPort?.postMessage(task);
  const { sources, finish } = connect(task.port, task);
  void review(task, sources).then(finish);
});
