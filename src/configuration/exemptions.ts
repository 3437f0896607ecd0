const KEY_MATCHERS = ['rule', 'kind', 'name', 'path', 'chart', 'release', 'namespace'] as const;

export const MATCHERS = [...KEY_MATCHERS, 'user', 'group'] as const;

type MatcherName = (typeof MATCHERS)[number];

export interface Exemption extends Partial<Record<MatcherName, string>> {
  reason: string;
  /** The last day on which it holds, in UTC: `2027-06-30`. */
  expires?: string;
}

export interface Requester {
  uid?: string;
  extra?: Record<string, string[]>;
  username?: string;
  groups?: string[];
}

interface CompiledExemption {
  /** Each pattern as the literal parts between its stars. */
  patterns: Partial<Record<MatcherName, string[]>>;
  endsAt: number;
}

/** What exemptions are held against. */
type Exemptible = Partial<Record<(typeof KEY_MATCHERS)[number], string>>;

export type ExemptionTest = (candidate: Exemptible, requester?: Requester) => boolean;

const DAY = 24 * 60 * 60 * 1000;

/** The pattern that matches this text and no other. */
export function exactPattern(text: string): string {
  return text.replace(/[\\*]/g, '\\$&');
}

/** Files exemptions under their matchers that have no star, so that a finding meets only the few that may fit. */
export function compileExemptions(exemptions: readonly Exemption[]): ExemptionTest {
  const indexes = new Map<string, { exact: (keyof Exemptible)[]; byKey: Map<string, CompiledExemption[]> }>();
  for (const exemption of exemptions.map(compile)) {
    const exact = KEY_MATCHERS.filter((matcher) => exemption.patterns[matcher]?.length === 1);
    const index = indexes.getOrInsertComputed(exact.join(), () => ({ exact, byKey: new Map() }));
    const key = JSON.stringify(exact.map((matcher) => exemption.patterns[matcher]?.[0]));
    index.byKey.getOrInsert(key, []).push(exemption);
  }
  return (candidate, { username, groups = [] } = {}) =>
    [...indexes.values()].some(({ exact, byKey }) =>
      byKey
        .get(JSON.stringify(exact.map((matcher) => candidate[matcher])))
        ?.some(
          ({ patterns, endsAt }) =>
            Date.now() < endsAt &&
            KEY_MATCHERS.every((matcher) => matches(patterns[matcher], candidate[matcher])) &&
            matches(patterns.user, username) &&
            (patterns.group === undefined || groups.some((group) => matches(patterns.group, group))),
        ),
    );
}

function compile({ expires, ...fields }: Exemption): CompiledExemption {
  const patterns = Object.entries(fields).map(([matcher, pattern]) => [matcher, splitAtStars(pattern)]);
  return {
    patterns: Object.fromEntries(patterns) as CompiledExemption['patterns'],
    endsAt: expires === undefined ? Infinity : Date.parse(expires) + DAY,
  };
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
