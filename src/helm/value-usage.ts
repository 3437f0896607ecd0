/** How a chart's templates use one value, and the values below it. */
export interface Usage {
  children: Map<string, Usage>;
  /** Printed, ranged over or indexed by a computed key, so that any key below it may count. */
  whole: boolean;
  /** Given to a template that the record lacks, such as a library chart's, which may read below it. */
  handedOn: boolean;
}

/**
 * Something that an expression may stand for: a value, a string literal, or a map or list that a
 * template made. An expression stands for a list of these; an empty list is of no interest.
 */
export type Meaning = Usage | string | Composite;

export interface Composite {
  /** Under ANY_KEY, what stands at a key or index that is not known. */
  entries: Map<string, Meaning[]>;
}

export const ANY_KEY = '\0';

export function newUsage(): Usage {
  return { children: new Map(), whole: false, handedOn: false };
}

export function union(lists: readonly (readonly Meaning[])[]): Meaning[] {
  return [...new Set(lists.flat())];
}

/** Reads a key, or with none any key, and records the use. */
export function select(meanings: readonly Meaning[], key: string | undefined): Meaning[] {
  return union(
    meanings.map((meaning) => {
      if (typeof meaning === 'string') return [];
      if ('entries' in meaning) {
        const { entries } = meaning;
        return union(
          key === undefined ? [...entries.values()] : [entries.get(key) ?? [], entries.get(ANY_KEY) ?? []],
        );
      }
      if (key === undefined) meaning.whole = true;
      if (key === undefined || meaning.whole) return [];
      const child = meaning.children.get(key) ?? newUsage();
      meaning.children.set(key, child);
      return [child];
    }),
  );
}

export function mark(meanings: readonly Meaning[], use: 'whole' | 'handedOn'): void {
  const reached = new Set(meanings);
  for (const meaning of reached) {
    if (typeof meaning === 'string') continue;
    if ('entries' in meaning) for (const inner of [...meaning.entries.values()].flat()) reached.add(inner);
    else meaning[use] = true;
  }
}
