import { join } from 'node:path';
import { MessageChannel } from 'node:worker_threads';
import { Piscina } from 'piscina';
import type { Environment } from '../admission/admit.js';
import type { Decision } from '../admission/decision.js';
import type { Configuration } from '../configuration/policy.js';
import { stringAt } from '../manifest/json.js';
import { LimitError, MIB } from '../manifest/limits.js';
import type { Task, WorkerData } from './record-worker.js';
import { TurnQueue } from './turn-queue.js';
import { answerWorker } from './worker-port.js';

const WORKERS = 2;
const WORKER_HEAP_MIB = 192;
const MAX_WAITING_PER_NAMESPACE = 88 * MIB;
const MAX_WAITING = 112 * MIB;
// What a waiting request holds besides its body: mostly its connection.
const REQUEST_WEIGHT = 96 * 1024;
// Longer than a sound release takes, since taking a worker back means starting a new one.
const PATIENCE_MS = 500;

/** Reviews release records and large objects off the event loop. Namespaces take turns. */
export class WorkerPool {
  readonly #environment: Environment;
  readonly #workers: Piscina<Task, Decision | undefined>;
  readonly #queue = new TurnQueue({
    slots: WORKERS,
    patienceMs: PATIENCE_MS,
    maxWeightPerKey: MAX_WAITING_PER_NAMESPACE,
    maxWeight: MAX_WAITING,
  });

  constructor(environment: Environment, configuration: Configuration) {
    this.#environment = environment;
    this.#workers = new Piscina({
      filename: join(import.meta.dirname, 'record-worker.js'),
      workerData: {
        configuration,
        clusterCalls: Object.keys(environment.cluster ?? {}),
      } satisfies WorkerData,
      minThreads: 1,
      maxThreads: WORKERS,
      idleTimeout: 10_000,
      atomics: 'disabled',
      recordTiming: false,
      resourceLimits: { maxOldGenerationSizeMb: WORKER_HEAP_MIB, maxYoungGenerationSizeMb: 48 },
    });
    // A worker that dies between reviews is replaced; one that dies in a review fails that review.
    this.#workers.on('error', () => undefined);
  }

  /** At the signal, a review leaves the queue, or its worker is ended. */
  admit(body: Uint8Array, namespace: string | undefined, signal: AbortSignal): Promise<Decision | undefined> {
    const arrival = performance.now();
    return this.#queue.run(namespace ?? '', body.length + REQUEST_WEIGHT, signal, (turn) =>
      this.#run(body, arrival, turn),
    );
  }

  async #run(body: Uint8Array, arrival: number, signal: AbortSignal): Promise<Decision | undefined> {
    const { port1, port2: port } = new MessageChannel();
    const isWorkerUsed = new Int32Array(new SharedArrayBuffer(4));
    answerWorker(port1, this.#environment, arrival);
    try {
      return await this.#workers.run({ body, port, isWorkerUsed }, { transferList: [port], signal });
    } catch (error) {
      if (stringAt(error, 'code') !== 'ERR_WORKER_OUT_OF_MEMORY') throw error;
      // What earlier reviews left in the worker is not this one's fault.
      if (isWorkerUsed[0] === 1) return await this.#run(body, arrival, signal);
      throw new LimitError(`checking the record takes more memory than the limit of ${WORKER_HEAP_MIB} MiB`);
    } finally {
      port1.close();
    }
  }

  close(): Promise<void> {
    return this.#workers.destroy();
  }
}
