// The sixth stage: levels, exemptions and a verdict.
import { formatPath } from '../manifest/path.js';
import type { Level, RuleId } from '../rules/rule.js';
import { doubtOf, type Doubt } from './certainty.js';
import type { Found, Inspected, Run } from './run.js';
import { toVerdict, unchecked, type Finding, type Verdict } from './verdict.js';

interface Grade {
  level: Level | 'exempt';
  doubt?: Doubt;
}

const nothing = (): undefined => undefined;

/** Gives what is found in one object its level. */
export function grader(item: Inspected, run: Run): (found: Found) => Grade {
  return (found) => {
    const { id, level } = found.rule;
    if (run.policy.isExempt({ ...item.subject, rule: id, path: formatPath(found.path) }, run.set.requester))
      return { level: 'exempt' };
    const doubt = level === 'error' ? doubtOf(found, item, run) : undefined;
    return doubt === undefined ? { level } : { level: 'warning', doubt };
  };
}

function allFound({ found, foundInSet }: Inspected): Found[] {
  return foundInSet === undefined ? found : [...found, ...foundInSet];
}

export function mayDeny(item: Inspected, run: Run): boolean {
  const grade = grader(item, run);
  return allFound(item).some((found) => grade(found).level === 'error');
}

export function decide(item: Inspected, run: Run): Verdict {
  const { passedOver, omitted } = item;
  return (passedOver ?? omitted) === undefined
    ? verdictOn(item, run)
    : { ...verdictOn(item, run), passedOver, omitted };
}

function verdictOn(item: Inspected, run: Run): Verdict {
  const { subject, manifest, summary, gap, defect } = item;
  const locate = summary === undefined ? run.set.locateValue : manifest?.locate;
  const grade = grader(item, run);
  const findings: Finding[] = [];
  const exempt: RuleId[] = [];
  for (const found of allFound(item)) {
    const { rule, path, fault, hint = nothing } = found;
    const { level, doubt } = grade(found);
    if (level === 'exempt') exempt.push(rule.id);
    else findings.push({ rule: rule.id, level, doubt, path, fault, hint, written: () => locate?.(path) });
  }
  // An error that was found stands, whatever stopped the search after it.
  if (findings.some(({ level }) => level === 'error'))
    return {
      status: 'findings',
      subject,
      findings,
      exempt,
      rest: gap && { status: 'unchecked', subject, ...gap },
    };
  // A CRD that defines nothing has only warnings by the rules, and must not pass for sound.
  if (defect !== undefined) return unchecked(subject, 'unreadable', `broken CRD: ${defect}`);
  return gap === undefined ? toVerdict(subject, findings, exempt) : { status: 'unchecked', subject, ...gap };
}
