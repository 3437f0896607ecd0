export const STEPS_PER_ERROR = 300;

/** Work that a CRD asked for and fieldgate did not do. The message says why, and quotes no value. */
export class NotRunError extends Error {}

export function tooCostly(): NotRunError {
  return new NotRunError('it would take too long');
}

/**
 * Anyone can put a CRD into a release, so the work that it asks for is counted. A step takes some
 * 50 ns. Steps are counted rather than time, so that a verdict does not depend on the load.
 */
export class Budget {
  #left: number;
  readonly #paid = new WeakSet();

  constructor(steps: number) {
    this.#left = steps;
  }

  add(steps: number): void {
    this.#left += steps;
  }

  /** Comes before the work. What is refused costs nothing, so cheaper checks still run. */
  spend(steps: number): void {
    if (!this.trySpend(steps)) throw tooCostly();
  }

  trySpend(steps: number): boolean {
    if (steps > this.#left) return false;
    this.#left -= steps;
    return true;
  }

  /** For work that is done already. */
  charge(steps: number): void {
    this.#left = Math.max(this.#left - steps, 0);
  }

  /** Lets one piece of work have only a part of what is left. */
  within<Result>(steps: number, work: () => Result): Result {
    const withheld = Math.max(this.#left - steps, 0);
    this.#left -= withheld;
    try {
      return work();
    } finally {
      this.#left += withheld;
    }
  }

  /** For what is compiled and kept. It costs the same whether or not an earlier request compiled it. */
  spendOnce(subject: object, steps: () => number): void {
    if (this.#paid.has(subject)) return;
    this.spend(steps());
    this.#paid.add(subject);
  }
}
