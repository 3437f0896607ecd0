import { FAILSAFE_SCHEMA, Type, YAMLException, type Schema } from 'js-yaml';
import { MARK_TAG } from './go-spellings.js';
import { MERGE_KEY } from './merge-order.js';

const WORDS = new Map<string, boolean | null>([
  ...['y', 'yes', 'true', 'on'].flatMap((word) => spellings(word, true)),
  ...['n', 'no', 'false', 'off'].flatMap((word) => spellings(word, false)),
  ...['~', 'null'].flatMap((word) => spellings(word, null)),
]);
const LONGEST_WORD = 'false'.length;

const BOOLEAN_WORD = /^[yno]/i;
const DECIMAL = /^[1-9]\d{0,14}$/;
const INTEGER = /^([-+]?)(0x[\da-f]+|0o?[0-7]+|0b[01]+|[1-9]\d*|0)$/i;
const FLOAT = /^[-+]?(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?$/i;

function spellings<T>(word: string, value: T): [string, T][] {
  const capitalised = word.charAt(0).toUpperCase() + word.slice(1);
  return [word, capitalised, word.toUpperCase()].map((spelling) => [spelling, value]);
}

function readNumber(text: string): number | undefined {
  if (DECIMAL.test(text)) return Number(text);
  // After a leading dot Go allows an underscore only between digits, and elsewhere anywhere.
  const digits = text.replace(text.startsWith('.') ? /(?<=\d)_(?=\d)/g : /_/g, '');
  const [, sign, integer] = INTEGER.exec(digits) ?? [];
  if (integer !== undefined) {
    const magnitude = Number(integer.replace(/^0(?=\d)/, '0o'));
    // Past 64 bits Go tries a float, which only decimal digits can be.
    if (magnitude < 2 ** (sign === '' ? 64 : 63)) return sign === '-' ? 0 - magnitude : magnitude;
  }
  const float = FLOAT.test(digits) ? Number(digits) : NaN;
  // A hash such as 12345e678 is out of range, and stays a string.
  return Number.isFinite(float) ? float : undefined;
}

function readPlain(text: string): boolean | number | null | undefined {
  const first = text.charAt(0);
  if (first <= '9' && first >= '+') return first === '/' ? undefined : readNumber(text);
  return text.length <= LONGEST_WORD ? WORDS.get(text) : undefined;
}

const tagged = ['null', 'bool', 'int', 'float'].map(
  (name) =>
    new Type(`tag:yaml.org,2002:${name}`, {
      kind: 'scalar',
      construct: (text: string | null) => readPlain(text ?? '') ?? null,
    }),
);

// Go keeps the content of a node whose tag it does not know.
const anyOtherTag = (['scalar', 'sequence', 'mapping'] as const).map(
  (kind) =>
    new Type('', {
      kind,
      multi: true,
      construct: (content: unknown, tag) => content ?? (tag === MARK_TAG ? null : ''),
    }),
);

function goSchema(onSpecialWord: () => void): Schema {
  const plain = new Type('tag:fieldgate.dev,2027:plain', {
    kind: 'scalar',
    resolve: (text: string | null) => text !== null && readPlain(text) !== undefined,
    construct: (text: string) => {
      const value = readPlain(text);
      if (typeof value === 'boolean' && BOOLEAN_WORD.test(text)) onSpecialWord();
      return value;
    },
  });
  const merge = new Type('tag:yaml.org,2002:merge', {
    kind: 'scalar',
    resolve: (text) => text === MERGE_KEY,
    construct: () => {
      onSpecialWord();
      return MERGE_KEY;
    },
  });
  return FAILSAFE_SCHEMA.extend({ implicit: [plain, merge], explicit: [...tagged, ...anyOtherTag] });
}

/** YAML 1.1 as Helm and kubectl read it: `yes` is a boolean, `0644` is octal, dates and times are strings. */
export const GO_SCHEMA = goSchema(() => undefined);

export const SPECIAL_WORD = 'a word whose place matters';

/** The same, but it stops at `<<` and at a word such as `y` or `on`. Only a source map shows what those do as keys. */
export const WARY_SCHEMA = goSchema(() => {
  throw new YAMLException(SPECIAL_WORD);
});
