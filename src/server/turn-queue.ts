export class QueueFullError extends Error {}

export interface QueueLimits {
  /** Jobs in progress at once. One key never has more than one. */
  slots: number;
  /** The weight of the jobs that wait or run. */
  maxWeightPerKey: number;
  maxWeight: number;
}

interface Line {
  waiting: Set<() => void>;
  weight: number;
  running: boolean;
}

/** Runs jobs taking their keys in turn, so that no key can keep the others waiting. */
export class TurnQueue {
  readonly #limits: QueueLimits;
  // In the order of their turns.
  readonly #lines = new Map<string, Line>();
  #running = 0;
  #weight = 0;

  constructor(limits: QueueLimits) {
    this.#limits = limits;
  }

  async run<T>(key: string, weight: number, signal: AbortSignal, job: () => Promise<T>): Promise<T> {
    const line = this.#lines.get(key) ?? { waiting: new Set(), weight: 0, running: false };
    const { maxWeightPerKey, maxWeight } = this.#limits;
    if (line.weight + weight > maxWeightPerKey || this.#weight + weight > maxWeight)
      throw new QueueFullError();
    this.#lines.set(key, line);
    line.weight += weight;
    this.#weight += weight;
    try {
      await this.#turn(line, signal);
      return await job().finally(() => {
        line.running = false;
        this.#running--;
      });
    } finally {
      line.weight -= weight;
      this.#weight -= weight;
      this.#lines.delete(key);
      if (line.running || line.waiting.size > 0) this.#lines.set(key, line);
      this.#dispatch();
    }
  }

  #turn(line: Line, signal: AbortSignal): Promise<void> {
    return new Promise((resolve, reject) => {
      line.waiting.add(resolve);
      signal.addEventListener('abort', () => {
        if (line.waiting.delete(resolve)) reject(signal.reason as Error);
      });
      this.#dispatch();
    });
  }

  #dispatch(): void {
    for (const line of this.#lines.values()) {
      if (this.#running >= this.#limits.slots) return;
      const [start] = line.waiting;
      if (line.running || start === undefined) continue;
      line.waiting.delete(start);
      line.running = true;
      this.#running++;
      start();
    }
  }
}
