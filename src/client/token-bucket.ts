export interface TokenBucket {
  /** Takes a token and says how many milliseconds to wait for it, unless that is longer than `maxWaitMs`. */
  reserve: (maxWaitMs: number) => number | undefined;
}

export function tokenBucket(perSecond: number, burst: number): TokenBucket {
  const interval = 1000 / perSecond;
  let next = -Infinity;
  return {
    reserve: (maxWaitMs) => {
      const now = performance.now();
      next = Math.max(next, now - interval * (burst - 1));
      const wait = Math.max(0, next - now);
      if (wait > maxWaitMs) return undefined;
      next += interval;
      return wait;
    },
  };
}
