// The sixth stage: levels, exemptions and a verdict.
import type { Level, RuleId } from '../rules/rule.js';
import { doubtOf, type Doubt } from './certainty.js';
import { exemptionPaths, hideKeys } from './hide-keys.js';
import type { Found, Inspected, Run } from './run.js';
import { toVerdict, unchecked, type Finding, type Verdict } from './verdict.js';

interface Grade {
  level: Level | 'exempt';
  doubt?: Doubt;
}

/** Gives a problem its level. */
export function grade(found: Found, item: Inspected, run: Run): Grade {
  const { id, level } = found.rule;
  const isExempt = (path: string): boolean =>
    run.policy.isExempt?.({ ...item.subject, rule: id, path }, run.set.requester) ?? false;
  if (run.policy.isExempt && exemptionPaths(found, item).some(isExempt)) return { level: 'exempt' };
  if (found.fault.type === 'not-run') return { level: 'warning' };
  const doubt = level === 'error' ? doubtOf(found, item, run) : undefined;
  return doubt === undefined ? { level } : { level: 'warning', doubt };
}

function allFound({ found, foundInSet }: Inspected): Found[] {
  return foundInSet === undefined ? found : [...found, ...foundInSet];
}

/** What would deny, by all that is known so far. */
export function errorsOf(item: Inspected, run: Run): Found[] {
  return allFound(item).filter((found) => grade(found, item, run).level === 'error');
}

export function decide(item: Inspected, run: Run): Verdict {
  const { passedOver, omitted } = item;
  return (passedOver ?? omitted) === undefined
    ? verdictOn(item, run)
    : { ...verdictOn(item, run), passedOver, omitted };
}

function verdictOn(item: Inspected, run: Run): Verdict {
  const { subject, manifest, summary, gap, defect } = item;
  // A finding across objects comes after the manifest was let go, so it is at the object's first line.
  const locate =
    summary === undefined && subject.template === 'values'
      ? run.set.locateValue
      : (manifest?.locate ?? (() => ({ line: subject.line })));
  const findings: Finding[] = [];
  const exempt: RuleId[] = [];
  for (const found of allFound(item)) {
    const { rule, fault } = found;
    const { level, doubt } = grade(found, item, run);
    if (level === 'exempt') exempt.push(rule.id);
    else findings.push({ rule: rule.id, level, doubt, fault, ...hideKeys(found, item, locate) });
  }
  // An error that was found stands, whatever stopped the search after it.
  if (findings.some(({ level }) => level === 'error'))
    return {
      status: 'findings',
      subject,
      findings,
      exempt,
      rest:
        gap === undefined || gap.cause === 'no-schema' ? undefined : { status: 'unchecked', subject, ...gap },
    };
  // A CRD that defines nothing has only warnings by the rules, and must not pass for sound.
  if (defect !== undefined) return unchecked(subject, 'unreadable', `broken CRD: ${defect}`);
  return gap === undefined ? toVerdict(subject, findings, exempt) : { status: 'unchecked', subject, ...gap };
}
