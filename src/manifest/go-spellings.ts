// Go's parser reads a few things that js-yaml refuses or reads otherwise. Each is given a spelling that both
// read alike, by adding a mark. Where that falls inside a string, taking the mark out again undoes it.
const MARK = 'fieldgate-respelt';
const ADDED = new RegExp(`/${MARK}| #${MARK}| !${MARK} `, 'g');

/** In `[--host=a:, b]` Go keeps the colon, and js-yaml makes a key of what precedes it. */
const LAST_COLON = /:(?=,|[\]}](?![^\s,\]}]))(?<=(?:[\s,]|(?:^|[\s,])[[{]+)[^\s,[\]{}"']+:)/g;

const RESPELLINGS: readonly [spelling: RegExp, replacement: string][] = [
  [LAST_COLON, `:/${MARK}`],
  // "it\'s"
  [/\\'/g, `\\/${MARK}'`],
  // A comment with no space between it and a block's header.
  [/([:-] +[|>][-+\d]{0,2})#/g, `$1 #${MARK}#`],
  // A block's header on a line of its own, no deeper than its key, as `toYaml` can leave it.
  [/(: *\n *)([|>][-+\d]{0,2}$)/gm, `$1 !${MARK} $2`],
];

/** Whether js-yaml would read the text without complaint, and wrongly. */
export function mayBeMisread(text: string): boolean {
  return text.search(LAST_COLON) >= 0;
}

/** Every line keeps its number. */
export function respell(text: string): string {
  return RESPELLINGS.reduce((result, [spelling, replacement]) => result.replace(spelling, replacement), text);
}

export function withoutMarks(scalar: string): string {
  return scalar.replace(ADDED, '');
}
