import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { stringAt } from '../manifest/json.js';
import { LimitError } from '../manifest/limits.js';
import type { Task, WorkerData } from './record-worker.js';

export const WORKER_HEAP_MIB = 192;
// Far longer than a sound release computes without a pause.
const STALL_MS = 2000;

/** The worker ended, perhaps through no fault of this review. */
export class WorkerLostError extends Error {
  /** It ran out of memory or crashed. Otherwise it was stopped. */
  readonly hasFailed: boolean;

  constructor(hasFailed: boolean) {
    super();
    this.hasFailed = hasFailed;
  }
}

interface Running {
  namespace: string;
  reject: (error: unknown) => void;
}

/** A worker thread, started again when it is next needed, and the reviews that are in progress on it. */
export class Thread {
  readonly #workerData: WorkerData;
  readonly #running = new Set<Running>();
  #worker: Worker | undefined;
  #reviewsSinceStart = 0;
  #probe: NodeJS.Timeout | undefined;
  #isProbeAnswered = true;

  constructor(workerData: WorkerData) {
    this.#workerData = workerData;
  }

  get isIdle(): boolean {
    return this.#running.size === 0;
  }

  /** How many reviews of other namespaces are in progress. */
  strangersTo(namespace: string): number {
    return [...this.#running].filter((other) => other.namespace !== namespace).length;
  }

  start(): Worker {
    if (this.#worker !== undefined) return this.#worker;
    let failure: Error | undefined;
    this.#reviewsSinceStart = 0;
    this.#worker = new Worker(join(import.meta.dirname, 'record-worker.js'), {
      workerData: this.#workerData,
      resourceLimits: { maxOldGenerationSizeMb: WORKER_HEAP_MIB, maxYoungGenerationSizeMb: 48 },
    })
      .on('message', () => (this.#isProbeAnswered = true))
      .on('error', (error: Error) => (failure = error))
      // Only now is its memory free, so no other is started before.
      .on('exit', () => this.#onExit(failure));
    return this.#worker;
  }

  /** Sends the task, and waits for its answer unless the worker ends first. */
  async run<T>(namespace: string, task: Task, answer: Promise<T>): Promise<T> {
    const running: Running = { namespace, reject: () => undefined };
    this.start().postMessage(task, [task.port]);
    this.#reviewsSinceStart++;
    this.#running.add(running);
    if (this.strangersTo(namespace) > 0) this.#probe ??= setInterval(() => this.#endIfStalled(), STALL_MS);
    try {
      return await new Promise((resolve, reject) => {
        running.reject = reject;
        answer.then(resolve, reject);
      });
    } finally {
      this.#running.delete(running);
    }
  }

  async stop(): Promise<void> {
    await this.#worker?.terminate();
  }

  // A review that computes for long holds up those of other namespaces that wait for their reads on the same thread.
  #endIfStalled(): void {
    const [first] = this.#running;
    if (first === undefined || this.strangersTo(first.namespace) === 0) {
      this.#stopProbing();
      return;
    }
    if (!this.#isProbeAnswered) return void this.stop();
    this.#isProbeAnswered = false;
    this.#worker?.postMessage('probe');
  }

  #stopProbing(): void {
    clearInterval(this.#probe);
    this.#probe = undefined;
    this.#isProbeAnswered = true;
  }

  #onExit(failure: Error | undefined): void {
    this.#worker = undefined;
    this.#stopProbing();
    const isOutOfMemory = stringAt(failure, 'code') === 'ERR_WORKER_OUT_OF_MEMORY';
    const fault = isOutOfMemory
      ? new LimitError(`checking the record takes more memory than the limit of ${WORKER_HEAP_MIB} MiB`)
      : failure;
    // What other reviews held or left in the worker is not this one's fault.
    const error = fault && this.#reviewsSinceStart === 1 ? fault : new WorkerLostError(fault !== undefined);
    for (const { reject } of this.#running) reject(error);
    this.#running.clear();
  }
}
