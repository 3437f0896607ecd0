// Go counts code points where JavaScript counts UTF-16 units, and `matches` must not backtrack.
import { codePointsIn } from './operators.js';
import { findAll, matches, type Pattern } from './pattern.js';
import { fail, lacks, Opaque, type Functions, type List, type Runtime } from './values.js';

type Regex = Opaque<Pattern>;

export const STRINGS: Functions = {
  'contains(string,string)': (text: string, part: string, runtime: Runtime) =>
    searched(text, part, runtime).includes(part),
  'startsWith(string,string)': (text: string, part: string) => text.startsWith(part),
  'endsWith(string,string)': (text: string, part: string) => text.endsWith(part),
  'lowerAscii(string)': (text: string) => text.replace(/[A-Z]+/g, (letters) => letters.toLowerCase()),
  'upperAscii(string)': (text: string) => text.replace(/[a-z]+/g, (letters) => letters.toUpperCase()),
  'trim(string)': trim,
  'reverse(string)': (text: string) => Array.from(text).reverse().join(''),
  'charAt(string,int)': (text: string, at: bigint) => /^./su.exec(substring(text, at))?.[0] ?? '',
  'substring(string,int)': (text: string, start: bigint) => substring(text, start),
  'substring(string,int,int)': (text: string, start: bigint, end: bigint) => substring(text, start, end),
  'indexOf(string,string)': (text: string, part: string, runtime: Runtime) =>
    position(text, searched(text, part, runtime).indexOf(part)),
  'indexOf(string,string,int)': (text: string, part: string, from: bigint, runtime: Runtime) =>
    position(text, searched(text, part, runtime).indexOf(part, offset(text, from))),
  'lastIndexOf(string,string)': (text: string, part: string, runtime: Runtime) =>
    position(text, searched(text, part, runtime).lastIndexOf(part)),
  'lastIndexOf(string,string,int)': (text: string, part: string, from: bigint, runtime: Runtime) =>
    position(text, searched(text, part, runtime).lastIndexOf(part, offset(text, from))),
  'split(string,string)': (text: string, separator: string, runtime: Runtime) =>
    split(text, separator, -1n, runtime),
  'split(string,string,int)': split,
  'join(list)': (list: List, runtime: Runtime) => join(list, '', runtime),
  'join(list,string)': join,
  'replace(string,string,string)': (text: string, old: string, by: string, runtime: Runtime) =>
    replace(text, old, by, -1n, runtime),
  'replace(string,string,string,int)': replace,
  'regex(string)': (source: string) => new Opaque<Pattern>('regex', { source }),
  'matches(string,regex)': (text: string, { content }: Regex, { budget }: Runtime) =>
    matches(content, text, budget),
  'find(string,regex)': (text: string, { content }: Regex, { budget }: Runtime) =>
    findAll(content, text, 1, budget)[0] ?? '',
  'findAll(string,regex)': (text: string, { content }: Regex, { budget }: Runtime) =>
    findAll(content, text, Infinity, budget),
  'findAll(string,regex,int)': (text: string, { content }: Regex, most: bigint, { budget }: Runtime) =>
    findAll(content, text, most < 0 ? Infinity : Number(most), budget),
};

function trim(text: string, { budget }: Runtime): string {
  budget.spend(text.length);
  const start = text.search(/\P{White_Space}/u);
  let end = text.length;
  while (end > 0 && /\p{White_Space}/u.test(text.charAt(end - 1))) end--;
  return text.slice(start, end);
}

function substring(text: string, start: bigint, end?: bigint): string {
  const characters = Array.from(text);
  const last = end ?? characters.length;
  if (start < 0 || start > last || last > characters.length) fail();
  return characters.slice(Number(start), Number(last)).join('');
}

function position(text: string, index: number): bigint {
  return BigInt(index < 0 ? -1 : codePointsIn(text.slice(0, index)));
}

function offset(text: string, from: bigint): number {
  // An error in some versions of Kubernetes, and -1 in others.
  if (from >= codePointsIn(text)) throw lacks('a search from past the end');
  return substring(text, 0n, from).length;
}

function searched(text: string, part: string, { budget }: Runtime): string {
  budget.spend((text.length * part.length) / 64);
  return text;
}

function split(text: string, separator: string, most: bigint, runtime: Runtime): string[] {
  if (most === 0n) return [];
  const parts = separator === '' ? Array.from(text) : searched(text, separator, runtime).split(separator);
  if (most < 0 || parts.length <= most) return parts;
  const rest = parts.splice(Number(most) - 1);
  return [...parts, rest.join(separator)];
}

function join(list: List, separator: string, { budget }: Runtime): string {
  const parts = list.map((item) => (typeof item === 'string' ? item : fail()));
  budget.spend(parts.reduce((sum, part) => sum + 1 + part.length + separator.length, 0));
  return parts.join(separator);
}

function replace(text: string, old: string, by: string, most: bigint, runtime: Runtime): string {
  const parts = old === '' ? ['', ...Array.from(text), ''] : split(text, old, -1n, runtime);
  const kept = most < 0 ? [] : parts.splice(Number(most) + 1);
  return [join(parts, by, runtime), ...kept].join(old);
}
