import * as fc from 'fast-check';

export const SEED = Number(process.env.FIELDGATE_SEED ?? 1);

/** Seeded choices, for generators that depend on what they have made so far. */
export function randomOf(seed = SEED) {
  let pool = [];
  const below = (limit) => {
    if (pool.length === 0) pool = fc.sample(fc.noBias(fc.nat()), { seed: seed++ * 7919, numRuns: 4096 });
    return pool.pop() % limit;
  };
  return { below, pick: (items) => items[below(items.length)], chance: (percent) => below(100) < percent };
}
