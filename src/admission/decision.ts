import {
  exemptOf,
  findingsOf,
  hasError,
  type Cause,
  type Unchecked,
  type Verdict,
} from '../pipeline/verdict.js';
import { formatErrors, formatRefusal, nameFirstError } from '../report/denial.js';
import { formatWarnings } from '../report/warnings.js';
import type { Origin } from '../rules/origin.js';
import type { Level, RuleId } from '../rules/rule.js';
import type { Mode } from './mode.js';

/** The origins that a review can have. */
export const ORIGINS = ['release', 'annotation', 'object'] as const satisfies Origin['type'][];

/** `audited` would have been denied in deny mode. `skipped` had nothing to check, or the mode is off. */
export const OUTCOMES = ['denied', 'audited', 'unchecked', 'warned', 'exempt', 'clean', 'skipped'] as const;

export type Outcome = (typeof OUTCOMES)[number];

/** The answer to a review, as plain data with nothing of the manifest in it but names and paths. */
export interface Decision {
  origin: Heading['origin'];
  mode: Mode;
  outcome: Outcome;
  /** Why the request was denied or audited. */
  message?: string;
  /** `Service web: spec.someFake`, for an Event. */
  firstError?: string;
  warnings?: string[];
  findings?: Partial<Record<`${RuleId} ${Level | 'exempt'}`, number>>;
  unchecked?: Partial<Record<Cause, number>>;
}

/** What a review is about. */
export interface Heading {
  origin: (typeof ORIGINS)[number];
  /** `release shop (chart web 1.4.0)` or `Service web` */
  title: string;
  /** Whose mode counts. */
  namespace: string | undefined;
  /** The namespace is only a guess. */
  isTargetUnknown?: boolean;
}

/** Whether deny mode would deny. */
export function refuses(heading: Heading, verdicts: readonly Verdict[]): boolean {
  return verdicts.some(hasError) || pastLimitIn(heading, verdicts) !== undefined;
}

/** Without verdicts, nothing was checked. */
export function toDecision(
  heading: Heading,
  { mode, isModeKnown }: { mode: Mode; isModeKnown: boolean },
  verdicts: readonly Verdict[] | undefined,
): Decision {
  const { origin, title } = heading;
  if (verdicts === undefined) return { origin, mode, outcome: 'skipped' };
  if (verdicts.every(({ status, omitted }) => status === 'clean' && !omitted))
    return { origin, mode, outcome: 'clean' };

  const mayDeny = mode === 'deny' && isModeKnown;
  // Only a release is stopped whole. A client that applies objects one by one goes on with the others.
  const stopped = origin === 'release' ? 'nothing was applied' : 'it was not applied';
  const result = mayDeny ? stopped : 'allowed in audit mode';
  const pastLimit = pastLimitIn(heading, verdicts);
  const message = verdicts.some(hasError)
    ? formatErrors(title, verdicts, result)
    : pastLimit && formatRefusal(title, pastLimit, result);
  const outcome = message === undefined ? mildOutcome(verdicts) : refusedOutcome(mayDeny, mode);
  return {
    origin,
    mode,
    outcome,
    message,
    firstError: nameFirstError(title, verdicts),
    warnings: formatWarnings(verdicts, !mayDeny),
    ...tally(verdicts),
  };
}

// A release past a limit is refused, or a large one would be a way round the check.
function pastLimitIn(
  { origin, isTargetUnknown }: Heading,
  verdicts: readonly Verdict[],
): Unchecked | undefined {
  if (origin !== 'release' || isTargetUnknown) return undefined;
  return verdicts.filter((verdict) => verdict.status === 'unchecked').find(({ cause }) => cause === 'limit');
}

function refusedOutcome(mayDeny: boolean, mode: Mode): Outcome {
  if (mayDeny) return 'denied';
  return mode === 'audit' ? 'audited' : 'unchecked';
}

function mildOutcome(verdicts: readonly Verdict[]): Outcome {
  if (verdicts.some(({ status }) => status === 'unchecked')) return 'unchecked';
  return verdicts.some(({ status }) => status === 'findings') ? 'warned' : 'exempt';
}

function tally(verdicts: readonly Verdict[]): Pick<Decision, 'findings' | 'unchecked'> {
  const findings: Record<string, number> = {};
  const unchecked: Record<string, number> = {};
  const add = (counts: Record<string, number>, key: string): void => {
    counts[key] = (counts[key] ?? 0) + 1;
  };
  for (const verdict of verdicts) {
    if (verdict.status === 'unchecked') add(unchecked, verdict.cause);
    for (const { rule, level } of findingsOf(verdict)) add(findings, `${rule} ${level}`);
    for (const rule of exemptOf(verdict)) add(findings, `${rule} exempt`);
  }
  return { findings, unchecked };
}
