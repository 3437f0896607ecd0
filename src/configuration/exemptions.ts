import type { RuleId } from '../rules/rule.js';

const SUBJECT_MATCHERS = ['release', 'name', 'namespace', 'kind', 'chart'] as const;

export const MATCHERS = [
  'rule',
  'kind',
  'name',
  'path',
  'chart',
  'release',
  'namespace',
  'user',
  'group',
] as const;

type Matcher = (typeof MATCHERS)[number];

export interface Exemption extends Partial<Record<Matcher, string>> {
  reason: string;
  /** The last day on which it holds, in UTC: `2027-06-30`. */
  expires?: string;
}

export interface Requester {
  username?: string;
  groups?: string[];
}

export interface CompiledExemption {
  /** Each pattern as the literal parts between its stars. */
  patterns: Partial<Record<Matcher, string[]>>;
  endsAt: number;
}

const DAY = 24 * 60 * 60 * 1000;

export function compileExemption({ expires, ...fields }: Exemption): CompiledExemption {
  const patterns = Object.entries(fields).map(([matcher, pattern]) => [matcher, splitAtStars(pattern)]);
  return {
    patterns: Object.fromEntries(patterns) as CompiledExemption['patterns'],
    endsAt: expires === undefined ? Infinity : Date.parse(expires) + DAY,
  };
}

/** The pattern that matches this text and no other. */
export function exactPattern(text: string): string {
  return text.replace(/[\\*]/g, '\\$&');
}

/** Narrows the exemptions to one object, and gives the test for each of its findings. */
export function exemptionTest(
  exemptions: readonly CompiledExemption[],
  subject: Partial<Record<(typeof SUBJECT_MATCHERS)[number], string>>,
  { username, groups = [] }: Requester = {},
): (rule: RuleId, path: string) => boolean {
  const now = Date.now();
  const applicable = exemptions.filter(
    ({ patterns, endsAt }) =>
      now < endsAt &&
      SUBJECT_MATCHERS.every((matcher) => matches(patterns[matcher], subject[matcher])) &&
      matches(patterns.user, username) &&
      (patterns.group === undefined || groups.some((group) => matches(patterns.group, group))),
  );
  return (rule, path) =>
    applicable.some(({ patterns }) => matches(patterns.rule, rule) && matches(patterns.path, path));
}

function splitAtStars(pattern: string): string[] {
  const parts = [''];
  for (const [token, escaped] of pattern.matchAll(/\\([\\*])|[^]/g)) {
    parts.push(token === '*' ? '' : `${parts.pop() ?? ''}${escaped ?? token}`);
  }
  return parts;
}

// Taking the first place where each part fits is enough, and unlike a regular expression never backtracks.
function matches(parts: readonly string[] | undefined, text: string | undefined): boolean {
  if (parts === undefined) return true;
  if (text === undefined || parts.length === 1) return text === parts[0];
  const [first = '', last = ''] = [parts[0], parts.at(-1)];
  let at = text.startsWith(first) ? first.length : Infinity;
  for (const part of parts.slice(1, -1)) {
    const found = text.indexOf(part, at);
    at = found < at ? Infinity : found + part.length;
  }
  return at <= text.length - last.length && text.endsWith(last);
}
