export class QueueFullError extends Error {}

export interface QueueLimits {
  /** Jobs in progress at once. */
  slots: number;
  /** How long a key with no slot waits before one is taken from a key that has several. */
  patienceMs: number;
  /** The weight of the jobs that wait or run. */
  maxWeightPerKey: number;
  maxWeight: number;
}

interface Line {
  waiting: Set<(slot: AbortController) => void>;
  /** Aborting one takes its slot back. */
  running: Set<AbortController>;
  weight: number;
}

/** Runs jobs taking their keys in turn. A key may borrow idle slots, but cannot keep the others waiting. */
export class TurnQueue {
  readonly #limits: QueueLimits;
  // In the order of their turns.
  readonly #lines = new Map<string, Line>();
  #running = 0;
  #weight = 0;
  #impatience: NodeJS.Timeout | undefined;

  constructor(limits: QueueLimits) {
    this.#limits = limits;
  }

  /** A job must reject at its signal. One that lost its slot runs again later. */
  async run<T>(
    key: string,
    weight: number,
    signal: AbortSignal,
    job: (signal: AbortSignal) => Promise<T>,
  ): Promise<T> {
    const line = this.#lines.get(key) ?? { waiting: new Set(), running: new Set(), weight: 0 };
    const { maxWeightPerKey, maxWeight } = this.#limits;
    if (line.weight + weight > maxWeightPerKey || this.#weight + weight > maxWeight)
      throw new QueueFullError();
    this.#lines.set(key, line);
    line.weight += weight;
    this.#weight += weight;
    try {
      for (;;) {
        const slot = await this.#turn(line, signal);
        try {
          return await job(AbortSignal.any([signal, slot.signal]));
        } catch (error) {
          if (!slot.signal.aborted || signal.aborted) throw error;
        } finally {
          line.running.delete(slot);
          this.#running--;
        }
      }
    } finally {
      line.weight -= weight;
      this.#weight -= weight;
      this.#lines.delete(key);
      if (line.weight > 0) this.#lines.set(key, line);
      this.#dispatch();
    }
  }

  #turn(line: Line, signal: AbortSignal): Promise<AbortController> {
    return new Promise((resolve, reject) => {
      line.waiting.add(resolve);
      signal.addEventListener('abort', () => {
        if (line.waiting.delete(resolve)) reject(signal.reason as Error);
      });
      this.#dispatch();
    });
  }

  #dispatch(): void {
    for (let line = this.#next(); line !== undefined; line = this.#next()) {
      if (this.#running >= this.#limits.slots) {
        if (line.running.size === 0)
          this.#impatience ??= setTimeout(() => this.#takeBack(), this.#limits.patienceMs);
        return;
      }
      clearTimeout(this.#impatience);
      this.#impatience = undefined;
      const [start] = line.waiting;
      if (start === undefined) return;
      const slot = new AbortController();
      line.waiting.delete(start);
      line.running.add(slot);
      this.#running++;
      start(slot);
    }
  }

  #next(): Line | undefined {
    let borrower: Line | undefined;
    for (const line of this.#lines.values()) {
      if (line.waiting.size === 0) continue;
      if (line.running.size === 0) return line;
      borrower ??= line;
    }
    return borrower;
  }

  #takeBack(): void {
    this.#impatience = undefined;
    if (this.#next()?.running.size !== 0) return;
    const borrower = [...this.#lines.values()].find(({ running }) => running.size > 1);
    [...(borrower?.running ?? [])].at(-1)?.abort();
  }
}
