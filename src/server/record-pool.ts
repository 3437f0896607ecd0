import { join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { MessageChannel } from 'node:worker_threads';
import { Piscina } from 'piscina';
import type { Decision } from '../admission/decision.js';
import type { Gate } from '../admission/gate.js';
import type { RecordReview } from '../admission/route.js';
import type { Configuration } from '../check/configuration.js';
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
  readonly #gate: Gate;
  readonly #workers: Piscina<RecordTask, Decision>;
  readonly #queue = new TurnQueue({
    slots: WORKERS,
    maxWeightPerKey: MAX_WAITING_PER_NAMESPACE,
    maxWeight: MAX_WAITING,
  });

  constructor(gate: Gate, configuration: Configuration) {
    this.#gate = gate;
    // The image's flag is for this thread. Left set, it would override the workers' own limit.
    setFlagsFromString('--max-semi-space-size=0');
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
  review(review: RecordReview, signal: AbortSignal): Promise<Decision> {
    const arrival = performance.now();
    const weight = review.record.data.length + REQUEST_WEIGHT;
    return this.#queue.run(review.subject.namespace ?? '', weight, signal, async () => {
      const { port1, port2: port } = new MessageChannel();
      answerWorker(port1, this.#gate, arrival);
      try {
        return await this.#workers.run({ review, port }, { transferList: [port], signal });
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
