import { join } from 'node:path';
import { MessageChannel } from 'node:worker_threads';
import { Piscina } from 'piscina';
import type { Decision } from '../admission/decision.js';
import type { Environment } from '../admission/admit.js';
import type { RecordWrite } from '../admission/route.js';
import type { Configuration } from '../configuration/policy.js';
import { stringAt } from '../manifest/json.js';
import { LimitError, MIB } from '../manifest/limits.js';
import type { RecordTask } from './record-worker.js';
import { TurnQueue } from './turn-queue.js';
import { answerWorker } from './worker-port.js';

const WORKERS = 2;
const WORKER_HEAP_MIB = 192;
const MAX_WAITING_PER_NAMESPACE = 32 * MIB;
const MAX_WAITING = 96 * MIB;
// What a waiting request holds besides its record.
const REQUEST_WEIGHT = 32 * 1024;

/**
 * Reviews release records off the event loop. A record's size says little about its cost, so all go here.
 * A namespace holds one worker at most, which leaves the other for everyone else.
 */
export class RecordPool {
  readonly #environment: Environment;
  readonly #workers: Piscina<RecordTask, Decision>;
  readonly #queue = new TurnQueue({
    slots: WORKERS,
    maxWeightPerKey: MAX_WAITING_PER_NAMESPACE,
    maxWeight: MAX_WAITING,
  });

  constructor(environment: Environment, configuration: Configuration) {
    this.#environment = environment;
    this.#workers = new Piscina({
      filename: join(import.meta.dirname, 'record-worker.js'),
      workerData: configuration,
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
  admit(write: RecordWrite, signal: AbortSignal): Promise<Decision> {
    const arrival = performance.now();
    const weight = write.record.data.length + REQUEST_WEIGHT;
    return this.#queue.run(write.subject.namespace ?? '', weight, signal, async () => {
      const { port1, port2: port } = new MessageChannel();
      answerWorker(port1, this.#environment, arrival);
      try {
        return await this.#workers.run({ write, port }, { transferList: [port], signal });
      } catch (error) {
        if (stringAt(error, 'code') !== 'ERR_WORKER_OUT_OF_MEMORY') throw error;
        throw new LimitError(
          `checking the record takes more memory than the limit of ${WORKER_HEAP_MIB} MiB`,
        );
      } finally {
        port1.close();
      }
    });
  }

  close(): Promise<void> {
    return this.#workers.destroy();
  }
}
