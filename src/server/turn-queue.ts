export interface QueueLimits {
  /** Jobs that have a turn at once. */
  slots: number;
  /** How long a key with no slot waits before one is taken from a key that has several. */
  patienceMs: number;
}

export interface Slot {
  /** The slot was borrowed, and another key needs it. */
  recalled: AbortSignal;
  /** Frees the slot for the next job, while this one goes on. */
  leave: () => void;
}

interface Line {
  waiting: Set<(slot: AbortController) => void>;
  /** Aborting one recalls its slot. */
  running: Set<AbortController>;
  /** Also those that have left their slot. */
  jobs: number;
}

/** Runs jobs taking their keys in turn. A key may borrow a second slot while no other key has a job. */
export class TurnQueue {
  readonly #limits: QueueLimits;
  // In the order of their turns.
  readonly #lines = new Map<string, Line>();
  #running = 0;
  #impatience: NodeJS.Timeout | undefined;

  constructor(limits: QueueLimits) {
    this.#limits = limits;
  }

  /** At the signal, a job that still waits for its turn is given up. */
  async run<T>(key: string, signal: AbortSignal, job: (turn: Slot) => Promise<T>): Promise<T> {
    signal.throwIfAborted();
    const line = this.#lines.getOrInsert(key, { waiting: new Set(), running: new Set(), jobs: 0 });
    line.jobs++;
    let slot: AbortController | undefined;
    const leave = (): void => {
      if (slot !== undefined && line.running.delete(slot)) this.#running--;
      this.#lines.delete(key);
      if (line.jobs > 0) this.#lines.set(key, line);
      this.#dispatch();
    };
    try {
      slot = await this.#turn(line, signal);
      return await job({ recalled: slot.signal, leave });
    } finally {
      line.jobs--;
      leave();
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
          this.#impatience ??= setTimeout(() => this.#recall(), this.#limits.patienceMs);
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
    for (const line of this.#lines.values()) {
      // A job that has left its slot will want its worker again, and must not find it busy with a borrower.
      if (line.waiting.size > 0 && (line.running.size === 0 || this.#lines.size === 1)) return line;
    }
    return undefined;
  }

  #recall(): void {
    this.#impatience = undefined;
    if (this.#next()?.running.size !== 0) return;
    const borrower = [...this.#lines.values()].find(({ running }) => running.size > 1);
    [...(borrower?.running ?? [])].at(-1)?.abort();
  }
}
