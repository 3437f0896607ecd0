// Semantic versions in CEL.
import { fail, lacks, Opaque, type Functions } from '../../cel/values.js';

const MAX_LENGTH = 256;
const NUMBER = '(0|[1-9]\\d*)';
const IDENTIFIER = '(?!0\\d+(?![\\da-z-]))[\\da-z-]+';
const VERSION = new RegExp(
  `^${NUMBER}\\.${NUMBER}\\.${NUMBER}(?:-(${IDENTIFIER}(?:\\.${IDENTIFIER})*))?(?:\\+[\\da-z-]+(?:\\.[\\da-z-]+)*)?$`,
  'i',
);

/** Its three numbers. Its identity sorts as text in the order of versions. */
type Semver = Opaque<bigint[]> & { identity: string };

export const VERSIONS: Functions = {
  'isSemver(string)': (text: string) => parse(text, false) !== undefined,
  'isSemver(string,bool)': (text: string, isLax: boolean) => parse(text, isLax) !== undefined,
  'semver(string)': (text: string) => parse(text, false) ?? fail(),
  'semver(string,bool)': (text: string, isLax: boolean) => parse(text, isLax) ?? fail(),
  'major(semver)': ({ content }: Semver) => content[0] as bigint,
  'minor(semver)': ({ content }: Semver) => content[1] as bigint,
  'patch(semver)': ({ content }: Semver) => content[2] as bigint,
  'compareTo(semver,semver)': (a: Semver, b: Semver) =>
    a.identity < b.identity ? -1n : BigInt(a.identity > b.identity),
  'isLessThan(semver,semver)': (a: Semver, b: Semver) => a.identity < b.identity,
  'isGreaterThan(semver,semver)': (a: Semver, b: Semver) => a.identity > b.identity,
};

function parse(text: string, isLax: boolean): Opaque | undefined {
  if (text.length > MAX_LENGTH) throw lacks('versions of that length');
  const [, major, minor = '', patch = '', prerelease] = VERSION.exec(isLax ? normalised(text) : text) ?? [];
  if (major === undefined) return undefined;
  const numbers = [major, minor, patch];
  const parts = [...numbers, ...(prerelease?.split('.') ?? ['~'])];
  const sortable = parts.map((part) => (/^\d+$/.test(part) ? part.padStart(21, '!') : part));
  return new Opaque('semver', numbers.map(BigInt), sortable.join(' '));
}

function normalised(text: string): string {
  const parts = text.replace(/^v/, '').split('.');
  const numbers = [0, 1, 2].map((index) => (parts[index] ?? '0').replace(/^0+(?=\d)/, ''));
  return [...numbers, ...parts.slice(3)].join('.');
}
