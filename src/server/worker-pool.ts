import { MessageChannel } from 'node:worker_threads';
import type { Environment } from '../admission/admit.js';
import type { Decision } from '../admission/decision.js';
import type { OpenView } from '../cluster/view.js';
import type { Configuration } from '../configuration/policy.js';
import { MIB } from '../manifest/limits.js';
import { UnavailableError } from '../schema/kind.js';
import { allowance } from './allowance.js';
import { QueueFullError, type Offloaded } from './reviewer.js';
import { Thread, WORKER_HEAP_MIB, WorkerLostError } from './thread.js';
import { TurnQueue, type Slot } from './turn-queue.js';
import { answerWorker } from './worker-port.js';

// What a request holds besides its body: mostly its connection.
const REQUEST_BYTES = 96 * 1024;
// Longer than a sound release takes, since taking a worker back means starting a new one.
const PATIENCE_MS = 500;
// A worker that holds more than this takes no other review until the one that waits has ended.
const MAX_SHARED_HEAP = (WORKER_HEAP_MIB / 2) * MIB;
const SPARE_IDLE_MS = 10_000;

interface QueuedReview extends Offloaded {
  arrival: number;
}

/**
 * Reviews release records and large objects off the event loop, on two threads. Namespaces take turns.
 * A review that waits for the cluster stays on its thread, and lets the next one start there.
 */
export class WorkerPool {
  readonly #sources: Pick<Environment, 'schemas' | 'modes'>;
  readonly #openView: OpenView | undefined;
  readonly #threads: [Thread, Thread];
  /** The threads on which a review has its turn. */
  readonly #taken = new Set<Thread>();
  readonly #queue = new TurnQueue({ slots: 2, patienceMs: PATIENCE_MS });
  readonly #requests = allowance({ perKey: 88 * MIB, inAll: 112 * MIB });
  readonly #storedObjects = allowance({ perKey: 32 * MIB, inAll: 64 * MIB });
  readonly #idle: NodeJS.Timeout;
  #isClosed = false;

  constructor(
    sources: Pick<Environment, 'schemas' | 'modes'>,
    configuration: Configuration,
    openView?: OpenView,
  ) {
    this.#sources = sources;
    this.#openView = openView;
    const [first, spare] = (this.#threads = [new Thread({ configuration }), new Thread({ configuration })]);
    first.start();
    this.#idle = setTimeout(() => void (spare.isIdle && spare.stop()), SPARE_IDLE_MS).unref();
  }

  async admit(offloaded: Offloaded): Promise<Decision | undefined> {
    const { body, namespace, timedOut } = offloaded;
    const room = this.#requests(namespace);
    if (!room.take(body.length + REQUEST_BYTES)) throw new QueueFullError();
    const arrival = performance.now();
    try {
      // A review that has lost its worker keeps the next one to itself, so that it does not lose that too.
      for (let mayShare = true; ; mayShare = false) {
        try {
          return await this.#queue.run(namespace, timedOut, (turn) =>
            this.#takeTurn({ ...offloaded, arrival }, turn, mayShare),
          );
        } catch (error) {
          if (!(error instanceof WorkerLostError)) throw error;
        }
      }
    } finally {
      room.close();
    }
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await Promise.all(this.#threads.map((thread) => thread.stop()));
  }

  async #takeTurn(review: QueuedReview, turn: Slot, mayShare: boolean): Promise<Decision | undefined> {
    const { namespace, timedOut } = review;
    const [first, spare] = this.#threads;
    const prefersSpare =
      !this.#taken.has(spare) && spare.strangersTo(namespace) < first.strangersTo(namespace);
    const thread = this.#taken.has(first) || prefersSpare ? spare : first;
    this.#taken.add(thread);
    let hasTurn = true as boolean;
    const onWait = (heapBytes: number): void => {
      if (!hasTurn || turn.recalled.aborted || heapBytes > MAX_SHARED_HEAP) return;
      hasTurn = false;
      this.#taken.delete(thread);
      turn.leave();
    };
    let overdue: NodeJS.Timeout | undefined;
    const stop = (): void => void thread.stop();
    // Most reviews end of themselves in a moment, which spares the others on the thread.
    const stopSoon = (): void => void (overdue = setTimeout(stop, PATIENCE_MS));
    turn.recalled.addEventListener('abort', stop);
    timedOut.addEventListener('abort', stopSoon);
    try {
      return await this.#runOn(thread, review, mayShare ? onWait : undefined);
    } catch (error) {
      // Only a new worker that has had no other review can show that this one is at fault.
      const isSuspect = error instanceof WorkerLostError && error.hasFailed && hasTurn;
      if (!isSuspect || turn.recalled.aborted || timedOut.aborted) throw error;
      return await this.#runOn(thread, review);
    } finally {
      clearTimeout(overdue);
      timedOut.removeEventListener('abort', stopSoon);
      if (hasTurn) this.#taken.delete(thread);
      // Word that it waits can come after its decision, when the thread is another review's.
      hasTurn = false;
      if (thread === spare) this.#idle.refresh();
    }
  }

  async #runOn(
    thread: Thread,
    { body, namespace, deadline, arrival }: QueuedReview,
    onWait?: (heapBytes: number) => void,
  ): Promise<Decision | undefined> {
    // A review whose client has left can outlast the server. A worker started for it would keep the process alive.
    if (this.#isClosed) throw new UnavailableError('fieldgate is stopping');
    const ended = new AbortController();
    const cluster = this.#openView?.(namespace, ended.signal);
    const room = this.#storedObjects(namespace);
    const { port1, port2: port } = new MessageChannel();
    try {
      const decision = answerWorker(port1, { ...this.#sources, cluster }, { arrival, room, onWait });
      const offer = { hasCluster: cluster !== undefined, readsObjects: cluster?.stored !== undefined };
      return await thread.run(namespace, { body, deadline, port, ...offer }, decision);
    } finally {
      port1.close();
      room.close();
      ended.abort();
    }
  }
}
