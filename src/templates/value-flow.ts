import { LimitError, MAX_DEPTH } from '../manifest/limits.js';
import {
  ANY_KEY,
  childOf,
  isContainer,
  union,
  type Operand,
  type Operands,
  type Printout,
  type Piece,
} from './operand.js';

/** Whatever makes an object costs several steps, so that they bound the memory as well as the time. */
const MAX_STEPS = 2_000_000;
const STEPS_PER_VALUE = 20;
const HELMS_KEYS = ['Values', 'Subcharts'];
const MAX_LITERALS = 64;
const MAX_LITERAL_LENGTH = 300;
const MAX_LITERAL_DEPTH = 24;

/** Reads and changes operands, marks the values in them as used, and throws a LimitError once that has taken too many steps. */
export class Flow {
  /** Rises whenever a template changes a map, after which an earlier result may be out of date. */
  changes = 0;
  #steps = 0;
  /** The operands that are used whole. What is later read from them or put in them is used too. */
  readonly #used = new Set<Operand>();

  get isStrained(): boolean {
    return this.#steps > MAX_STEPS / 10;
  }

  spend(steps: number): void {
    if ((this.#steps += steps) > MAX_STEPS) throw new LimitError();
  }

  /** Reads a key, or with ANY_KEY any key, and records the use. */
  select(operands: Operands, key: string): Operands {
    const found: Operands[] = [];
    for (const operand of this.withMerged(operands)) {
      if (typeof operand === 'string') continue;
      if (!isContainer(operand)) {
        found.push([operand]);
        continue;
      }
      const { entries } = operand;
      if (operand.type === 'usage') {
        if (operand.path.length > MAX_DEPTH) throw new LimitError();
        const name = /^\d+$/.test(key) ? ANY_KEY : key;
        if (!operand.children.has(name)) {
          this.spend(STEPS_PER_VALUE + operand.path.length);
          if (this.#used.has(operand)) this.use([childOf(operand, name)]);
        }
        found.push([childOf(operand, name)]);
      }
      for (const name of key === ANY_KEY ? entries.keys() : [key, ANY_KEY]) {
        const entry = entries.get(name);
        // A helper that indexes `$` by a computed key is not after `.Values`: that branch is for another kind of argument.
        if (
          entry === undefined ||
          (key === ANY_KEY && operand.type === 'context' && HELMS_KEYS.includes(name))
        )
          continue;
        this.spend(entry.length + 1);
        found.push(entry);
      }
    }
    return union(found);
  }

  selectComputed(operands: Operands, key: Operands): Operands {
    return union((this.literalsOf(key) ?? [ANY_KEY]).map((name) => this.select(operands, name)));
  }

  withMerged(operands: Operands): Iterable<Operand> {
    this.spend(operands.length);
    if (!operands.some((operand) => isContainer(operand) && operand.merged.length > 0)) return operands;
    return this.reach(operands, (operand) => (isContainer(operand) ? operand.merged : []));
  }

  // Branches are not told apart, so a key may hold anything that it was ever given.
  set(targets: Operands, key: Operands, value: Operands): void {
    for (const target of targets.filter(isContainer)) {
      for (const name of this.literalsOf(key) ?? [ANY_KEY]) {
        target.entries.set(name, this.#add(target, target.entries.get(name) ?? [], value));
      }
    }
  }

  merge(targets: Operands, sources: Operands): void {
    for (const target of targets.filter(isContainer))
      target.merged = this.#add(target, target.merged, sources);
  }

  #add(target: Operand, earlier: Operands, added: Operands): Operands {
    if (this.#used.has(target)) this.use(added);
    this.spend(earlier.length + added.length);
    const all = union([earlier, added]);
    if (all.length > earlier.length) this.changes++;
    return all;
  }

  /** Marks every value in the operands as used. With `sparesContext`, passing `$` along does not use all of `.Values`. */
  use(operands: Operands, use: 'whole' | 'handedOn' = 'whole', sparesContext = false): void {
    const reached = this.reach(operands, (operand) =>
      // The inputs of a derived result were marked when it was made.
      typeof operand === 'string' ||
      operand.type === 'derived' ||
      this.#used.has(operand) ||
      (sparesContext && operand.type === 'context')
        ? []
        : this.partsOf(operand),
    );
    for (const operand of reached) {
      if (typeof operand === 'string' || operand.type === 'derived') continue;
      if (operand.type === 'usage') operand[use] = true;
      if (use === 'whole' && !sparesContext) this.#used.add(operand);
    }
  }

  reach(operands: Operands, next: (operand: Operand) => Operands): Set<Operand> {
    const reached = new Set(operands);
    for (const operand of reached) {
      const more = next(operand);
      this.spend(more.length + 1);
      for (const other of more) reached.add(other);
    }
    return reached;
  }

  /** Every string that the operands may be, if all are known and they are few. */
  literalsOf(operands: Operands, depth = 0): string[] | undefined {
    if (operands.length === 0 || depth > MAX_LITERAL_DEPTH) return undefined;
    return this.#anyOf(operands, (operand) => {
      if (typeof operand === 'string') return operand.length > MAX_LITERAL_LENGTH ? undefined : [operand];
      if (operand.type !== 'output' || operand.indent > 0) return undefined;
      const texts = this.#textsOf(operand.pieces, depth + 1);
      return operand.isTrimmed ? texts?.map((text) => text.trim()) : texts;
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
      if (piece.keyword === 'print') return this.literalsOf(piece.operands, depth);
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

  /** What an operand holds, or was made from. */
  partsOf(operand: Operand): Operands {
    if (typeof operand === 'string' || operand.type === 'files') return [];
    if (operand.type === 'derived') return operand.from;
    if (operand.type === 'output') {
      return this.piecesIn(operand).flatMap((piece) => (piece.keyword === 'print' ? piece.operands : []));
    }
    this.spend(operand.entries.size);
    const children = operand.type === 'usage' ? operand.children.values() : [];
    return [...children, ...operand.merged, ...[...operand.entries.values()].flat()];
  }

  /** The pieces of every branch. */
  piecesIn({ pieces }: Printout): Piece[] {
    const all = [...pieces];
    for (const piece of all) {
      if (piece.keyword !== 'choice') continue;
      for (const branch of piece.branches) for (const inner of branch) all.push(inner);
    }
    this.spend(all.length >> 2);
    return all;
  }
}
