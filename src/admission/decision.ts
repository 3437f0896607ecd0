import { failureOf } from '../check/failure.js';
import {
  exemptOf,
  findingsOf,
  hasError,
  type Cause,
  type Level,
  type Unchecked,
  type Verdict,
} from '../check/verdict.js';
import { formatErrors, formatRefusal } from '../report/denial.js';
import { formatWarnings } from '../report/warnings.js';
import type { RuleId } from '../rules/rule.js';
import type { Mode, ModeSource } from './gate.js';

export const ORIGINS = ['release', 'annotation', 'object'] as const;

export type Origin = (typeof ORIGINS)[number];

/** `audited` would have been denied in deny mode. `skipped` had nothing to check, or the mode is off. */
export const OUTCOMES = ['denied', 'audited', 'unchecked', 'warned', 'exempt', 'clean', 'skipped'] as const;

export type Outcome = (typeof OUTCOMES)[number];

/** The answer to a review, as plain data with nothing of the manifest in it but names and paths. */
export interface Decision {
  origin: Origin;
  mode: Mode;
  outcome: Outcome;
  /** Why the request was denied or audited. */
  message?: string;
  warnings?: string[];
  findings?: Partial<Record<`${RuleId} ${Level | 'exempt'}`, number>>;
  unchecked?: Partial<Record<Cause, number>>;
}

/** What is being decided. */
export interface Matter {
  origin: Origin;
  /** `release shop (chart web 1.4.0)` or `Service web` */
  title: string;
  namespace: string | undefined;
  mode: Mode;
}

export async function decide(
  matter: Matter,
  given: readonly Verdict[],
  modes: ModeSource,
): Promise<Decision> {
  const { origin, title, namespace } = matter;
  let { mode } = matter;
  if (given.every(({ status }) => status === 'clean')) return { origin, mode, outcome: 'clean' };

  let verdicts = given;
  const pastLimit = origin === 'release' ? verdicts.find(isPastLimit) : undefined;
  const hasErrors = verdicts.some(hasError);
  let mayDeny = mode === 'deny';
  if (mayDeny && (hasErrors || pastLimit) && modes.reread !== undefined) {
    // The namespace may have been labelled a moment ago.
    try {
      mode = await modes.reread(namespace);
      mayDeny = mode === 'deny';
    } catch (error) {
      verdicts = [...verdicts, failureOf({ kind: 'Namespace', name: namespace }, error)];
      mayDeny = false;
    }
  }
  if (mode === 'off') return { origin, mode, outcome: 'skipped' };

  const result = mayDeny ? 'nothing was applied' : 'allowed in audit mode';
  const message = hasErrors
    ? formatErrors(title, verdicts, result)
    : pastLimit && formatRefusal(title, pastLimit, result);
  const outcome = message === undefined ? mildOutcome(verdicts) : refusedOutcome(mayDeny, mode);
  return { origin, mode, outcome, message, warnings: formatWarnings(verdicts, !mayDeny), ...tally(verdicts) };
}

function isPastLimit(verdict: Verdict): verdict is Unchecked {
  return verdict.status === 'unchecked' && verdict.cause === 'limit';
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
