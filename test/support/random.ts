import { hash } from 'node:crypto';

export const SEED = Number(process.env.FIELDGATE_SEED ?? 1);

/** Seeded choices, for generators that depend on what they have made so far. */
export function randomOf(seed = SEED) {
  let draws = 0;
  const below = (limit) => hash('md5', `${seed} ${draws++}`, 'buffer').readUInt32BE() % limit;
  return { below, pick: (items) => items[below(items.length)], chance: (percent) => below(100) < percent };
}
