import type { Place, Written } from '../manifest/manifest.js';
import type { Path } from '../manifest/path.js';
import type { Hint } from '../rules/hints/hint.js';
import type { Fault } from '../rules/problem.js';
import type { Level, RuleId } from '../rules/rule.js';
import type { Doubt } from './doubt.js';

/** What a verdict is about, and where it was written. */
export interface Subject extends Place {
  apiVersion?: string;
  kind?: string;
  namespace?: string;
  name?: string;
  release?: string;
  chart?: string;
}

export interface Finding {
  rule: RuleId;
  level: Level;
  /** Set where the rule's level is error, and this is only a warning. */
  doubt?: Doubt;
  path: Path;
  fault: Fault;
  /** These two cost more than the finding did, so they are worked out when it is shown. */
  hint: () => Hint | undefined;
  written: () => Written | undefined;
}

export const CAUSES = ['no-schema', 'unavailable', 'unreadable', 'limit', 'overload', 'internal'] as const;

export type Cause = (typeof CAUSES)[number];

/** Why something was not checked. */
export interface Gap {
  cause: Cause;
  reason: string;
}

export interface Unchecked extends Gap {
  status: 'unchecked';
  subject: Subject;
}

/** A section of a release's values that could not be followed. It fails no run. */
export interface PassedOver {
  path: Path;
  reason: string;
}

export type Verdict = { passedOver?: PassedOver[]; /** Warnings past the bound. */ omitted?: number } & (
  | { status: 'clean'; subject: Subject }
  | { status: 'exempt'; subject: Subject; exempt: RuleId[] }
  // With `rest`, the search stopped after an error, and there may be more.
  | { status: 'findings'; subject: Subject; findings: Finding[]; exempt: RuleId[]; rest?: Unchecked }
  | Unchecked
);

export function toVerdict(subject: Subject, findings: Finding[], exempt: RuleId[]): Verdict {
  if (findings.length > 0) return { status: 'findings', subject, findings, exempt };
  return exempt.length > 0 ? { status: 'exempt', subject, exempt } : { status: 'clean', subject };
}

export function unchecked(subject: Subject, cause: Cause, reason: string): Unchecked {
  return { status: 'unchecked', subject, cause, reason };
}

export function findingsOf(verdict: Verdict): Finding[] {
  return verdict.status === 'findings' ? verdict.findings : [];
}

export function exemptOf(verdict: Verdict): RuleId[] {
  return 'exempt' in verdict ? verdict.exempt : [];
}

export function restOf(verdict: Verdict): Unchecked | undefined {
  return verdict.status === 'findings' ? verdict.rest : undefined;
}

export function hasError(verdict: Verdict): boolean {
  return findingsOf(verdict).some(({ level }) => level === 'error');
}
