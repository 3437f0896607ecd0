import { LimitError, MAX_DEPTH } from '../manifest/limits.js';
import {
  ANY_KEY,
  childOf,
  isContainer,
  union,
  type Meaning,
  type Meanings,
  type Output,
  type Piece,
} from './meaning.js';

/** Whatever makes an object costs several steps, so that they bound the memory as well as the time. */
const MAX_STEPS = 2_000_000;
const STEPS_PER_VALUE = 20;
const HELMS_KEYS = ['Values', 'Subcharts'];
const MAX_LITERALS = 64;
const MAX_LITERAL_LENGTH = 300;
const MAX_LITERAL_DEPTH = 24;

/** Reads, changes and uses up meanings, and throws a LimitError once that has taken too many steps. */
export class Flow {
  /** Rises whenever a template changes a map, after which an earlier result may be out of date. */
  changes = 0;
  #steps = 0;
  /** What is used whole stays so, with all that is later read from it or put in it, and is not searched again. */
  readonly #used = new Set<Meaning>();

  get isStrained(): boolean {
    return this.#steps > MAX_STEPS / 10;
  }

  spend(steps: number): void {
    if ((this.#steps += steps) > MAX_STEPS) throw new LimitError();
  }

  /** Reads a key, or with ANY_KEY any key, and records the use. */
  select(meanings: Meanings, key: string): Meanings {
    const found: Meanings[] = [];
    for (const meaning of this.withMerged(meanings)) {
      if (typeof meaning === 'string') continue;
      if (!isContainer(meaning)) {
        found.push([meaning]);
        continue;
      }
      const { entries } = meaning;
      if (meaning.type === 'usage') {
        if (meaning.path.length > MAX_DEPTH) throw new LimitError();
        const name = /^\d+$/.test(key) ? ANY_KEY : key;
        if (!meaning.children.has(name)) {
          this.spend(STEPS_PER_VALUE + meaning.path.length);
          if (this.#used.has(meaning)) this.use([childOf(meaning, name)]);
        }
        found.push([childOf(meaning, name)]);
      }
      for (const name of key === ANY_KEY ? entries.keys() : [key, ANY_KEY]) {
        const entry = entries.get(name);
        // No template looks for `.Values` under a computed key. A helper that seems to was meant for another argument.
        if (
          entry === undefined ||
          (key === ANY_KEY && meaning.type === 'context' && HELMS_KEYS.includes(name))
        )
          continue;
        this.spend(entry.length + 1);
        found.push(entry);
      }
    }
    return union(found);
  }

  selectComputed(meanings: Meanings, key: Meanings): Meanings {
    return union((this.literalsOf(key) ?? [ANY_KEY]).map((name) => this.select(meanings, name)));
  }

  withMerged(meanings: Meanings): Iterable<Meaning> {
    this.spend(meanings.length);
    if (!meanings.some((meaning) => isContainer(meaning) && meaning.merged.length > 0)) return meanings;
    return this.reach(meanings, (meaning) => (isContainer(meaning) ? meaning.merged : []));
  }

  // Branches are not told apart, so a key stands for everything that it was ever given.
  set(targets: Meanings, key: Meanings, value: Meanings): void {
    for (const target of targets.filter(isContainer)) {
      for (const name of this.literalsOf(key) ?? [ANY_KEY]) {
        target.entries.set(name, this.#add(target, target.entries.get(name) ?? [], value));
      }
    }
  }

  merge(targets: Meanings, sources: Meanings): void {
    for (const target of targets.filter(isContainer))
      target.merged = this.#add(target, target.merged, sources);
  }

  #add(target: Meaning, earlier: Meanings, added: Meanings): Meanings {
    if (this.#used.has(target)) this.use(added);
    this.spend(earlier.length + added.length);
    const all = union([earlier, added]);
    if (all.length > earlier.length) this.changes++;
    return all;
  }

  /** Marks every value that the meanings hold. With `sparesContext`, not those that they hold only by way of `$`. */
  use(meanings: Meanings, use: 'whole' | 'handedOn' = 'whole', sparesContext = false): void {
    const reached = this.reach(meanings, (meaning) =>
      // What a result was derived from is used up already.
      typeof meaning === 'string' ||
      meaning.type === 'derived' ||
      this.#used.has(meaning) ||
      (sparesContext && meaning.type === 'context')
        ? []
        : this.partsOf(meaning),
    );
    for (const meaning of reached) {
      if (typeof meaning === 'string' || meaning.type === 'derived') continue;
      if (meaning.type === 'usage') meaning[use] = true;
      if (use === 'whole' && !sparesContext) this.#used.add(meaning);
    }
  }

  reach(meanings: Meanings, next: (meaning: Meaning) => Meanings): Set<Meaning> {
    const reached = new Set(meanings);
    for (const meaning of reached) {
      const more = next(meaning);
      this.spend(more.length + 1);
      for (const other of more) reached.add(other);
    }
    return reached;
  }

  /** Every string that the meanings may be, if all are known and they are few. */
  literalsOf(meanings: Meanings, depth = 0): string[] | undefined {
    if (meanings.length === 0 || depth > MAX_LITERAL_DEPTH) return undefined;
    return this.#anyOf(meanings, (meaning) => {
      if (typeof meaning === 'string') return meaning.length > MAX_LITERAL_LENGTH ? undefined : [meaning];
      if (meaning.type !== 'output' || meaning.indent > 0) return undefined;
      const texts = this.#textsOf(meaning.pieces, depth + 1);
      return meaning.isTrimmed ? texts?.map((text) => text.trim()) : texts;
    });
  }

  /** Every string that comes of taking one from each part in turn. */
  joined<T>(parts: readonly T[], textsOf: (part: T) => string[] | undefined): string[] | undefined {
    let joined = [''];
    for (const part of parts) {
      const texts = textsOf(part);
      if (texts === undefined || joined.length * texts.length > MAX_LITERALS) return undefined;
      joined = joined.flatMap((start) => texts.map((text) => start + text));
      this.spend(joined.length);
      if (joined.some((text) => text.length > MAX_LITERAL_LENGTH)) return undefined;
    }
    return joined;
  }

  #textsOf(pieces: readonly Piece[], depth: number): string[] | undefined {
    return this.joined(pieces, (piece) => {
      if (piece.keyword === 'text') return [piece.text];
      if (piece.keyword === 'print') return this.literalsOf(piece.meanings, depth);
      return this.#anyOf(piece.branches, (branch) => this.#textsOf(branch, depth));
    });
  }

  #anyOf<T>(options: readonly T[], textsOf: (option: T) => string[] | undefined): string[] | undefined {
    const all = new Set<string>();
    for (const option of options) {
      this.spend(1);
      const texts = textsOf(option);
      if (texts === undefined) return undefined;
      for (const text of texts) all.add(text);
      if (all.size > MAX_LITERALS) return undefined;
    }
    return [...all];
  }

  /** What a meaning holds, or was made from. */
  partsOf(meaning: Meaning): Meanings {
    if (typeof meaning === 'string' || meaning.type === 'files') return [];
    if (meaning.type === 'derived') return meaning.from;
    if (meaning.type === 'output') {
      return this.piecesIn(meaning).flatMap((piece) => (piece.keyword === 'print' ? piece.meanings : []));
    }
    this.spend(meaning.entries.size);
    const children = meaning.type === 'usage' ? meaning.children.values() : [];
    return [...children, ...meaning.merged, ...[...meaning.entries.values()].flat()];
  }

  /** The pieces of every branch. */
  piecesIn({ pieces }: Output): Piece[] {
    const all = [...pieces];
    for (const piece of all) {
      if (piece.keyword !== 'choice') continue;
      for (const branch of piece.branches) for (const inner of branch) all.push(inner);
    }
    this.spend(all.length >> 2);
    return all;
  }
}
