// Go's parser reads a few things that js-yaml refuses or reads otherwise. Each is given a spelling that both
// read alike, by adding a mark. Where that falls inside a string, taking the mark out again undoes it.
const MARK = 'fieldgate-respelt';
/** The mark as a tag, which leaves an empty value null. */
export const MARK_TAG = `!${MARK}`;
const ADDED = new RegExp(`/${MARK}| #${MARK}| [!&]${MARK} `, 'g');

/** In `[--host=a:, b]` Go keeps the colon, and js-yaml makes a key of what precedes it. */
const LAST_COLON = /:(?=,|[\]}](?![^\s,\]}]))(?<=(?:[\s,]|(?:^|[\s,])[[{]+)[^\s,[\]{}"']+:)/g;

const LONG_NUMERIC_KEY = /(?<=^|[\s{,])[1-9]\d{15,18}(?= *:\s)/g;

/** Matches a map's only anchor or tag, where the next line with content starts with a key that has the other. */
function aboveFirstKey(ofMap: string, ofKey: string): RegExp {
  const key = `${ofKey}\\S* +[^\\s{[|>][^\\n:]*:\\s`;
  return new RegExp(`${ofMap}(?<=(?:^|[:-] ) *.)\\S+(?=(?:[ \\t]*(?:#.{0,200})?\\n){1,20} *${key})`, 'gm');
}

const RESPELLINGS: readonly [spelling: RegExp, replacement: string][] = [
  [LAST_COLON, `:/${MARK}`],
  // "it\'s"
  [/\\'/g, `\\/${MARK}'`],
  // A comment with no space between it and a block's header.
  [/([:-] +[|>][-+\d]{0,2})#/g, `$1 #${MARK}#`],
  // A block's header on a line of its own, no deeper than its key, as `toYaml` can leave it.
  [/(: *\n *)([|>][-+\d]{0,2}$)/gm, `$1 !${MARK} $2`],
  // An anchored map whose first key has a tag, as yq writes `!!merge <<`, and the other way round.
  // js-yaml gives both to one node, unless the map has both itself.
  [aboveFirstKey('&', '!'), `$& !${MARK} `],
  [aboveFirstKey('!', '&'), `$& &${MARK} `],
  // Go keeps every digit of a key that is a 64-bit integer. As a number it would lose some here.
  [LONG_NUMERIC_KEY, `$&/${MARK}`],
];

/** Whether js-yaml would read the text without complaint, and wrongly. */
export function mayBeMisread(text: string): boolean {
  // The first test is three times as fast, and few documents pass it.
  return /:[,\]}]/.test(text) && text.search(LAST_COLON) >= 0;
}

/** Every line keeps its number. */
export function respell(text: string): string {
  return RESPELLINGS.reduce((result, [spelling, replacement]) => result.replace(spelling, replacement), text);
}

export function withoutMarks(scalar: string): string {
  return scalar.replace(ADDED, '');
}
