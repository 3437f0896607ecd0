import { textOf, type Release } from '../helm/release.js';

const WORD = /[\p{L}\d]+/gu;
const ENCODED = /: +["']?([A-Za-z\d+/]{8,}={0,2})["']?$/gm;

/** Tells whether all the words of a text stand somewhere in what a release rendered, in a Secret's data too. */
export function wordsRendered({ manifest, hooks }: Release): (text: string) => boolean {
  let words: Set<string> | undefined;
  const read = (): Set<string> => {
    const found = new Set<string>();
    for (const text of [manifest, ...(hooks ?? []).map((hook) => hook.manifest)]) {
      const decoded = [...(text ?? '').matchAll(ENCODED)].map(([, base64]) => textOf(base64));
      for (const part of [text ?? '', ...decoded]) for (const [word] of part.matchAll(WORD)) found.add(word);
    }
    return found;
  };
  return (text) => (text.match(WORD) ?? []).every((word) => (words ??= read()).has(word));
}
