// The sixth stage: levels, exemptions and a verdict.
import type { Level, RuleId } from '../rules/rule.js';
import { doubtOf, restsOnFacts } from './certainty.js';
import type { Doubt } from './doubt.js';
import { exemptionPaths, hideKeys } from './hide-keys.js';
import { NO_FACTS, type Facts, type Found, type Inspected, type Run } from './run.js';
import { toVerdict, unchecked, type Finding, type Verdict } from './verdict.js';

interface Grade {
  level: Level | 'exempt';
  doubt?: Doubt;
}

/** Gives a problem its level. What `confirm` has not read yet casts no doubt. */
export function grade(found: Found, item: Inspected, run: Run, facts = NO_FACTS): Grade {
  const { id } = found.rule;
  const isExempt = (path: string): boolean =>
    run.policy.isExempt?.({ ...item.subject, rule: id, path }, run.set.requester) ?? false;
  if (run.policy.isExempt && exemptionPaths(found, item).some(isExempt)) return { level: 'exempt' };
  if (found.fault.type === 'not-run') return { level: 'warning' };
  // A conflict is a warning only since it may be forced, which a dry run knows.
  const level = found.fault.type === 'conflict' && facts.proven.has(found) ? 'error' : found.rule.level;
  const doubt = level === 'error' ? doubtOf(found, item, facts, run) : undefined;
  return doubt === undefined ? { level } : { level: 'warning', doubt };
}

function allFound({ found }: Inspected, facts: Facts): readonly Found[] {
  if (facts === NO_FACTS) return found;
  return [
    ...found.filter(({ fault }) => facts.lacksNamespace || fault.type !== 'no-namespace'),
    ...facts.found,
  ];
}

/** What would deny, by all that is known so far. */
export function errorsOf(item: Inspected, run: Run, facts = NO_FACTS): Found[] {
  return allFound(item, facts).filter((found) => grade(found, item, run, facts).level === 'error');
}

/** Whether it is denied whatever the cluster answers. */
export function isSettled(item: Inspected, run: Run): boolean {
  const { object } = item;
  return errorsOf(item, run).some((found) => object === undefined || !restsOnFacts(found, object));
}

export function decide(item: Inspected, run: Run, facts = NO_FACTS): Verdict {
  const { omitted } = item;
  const passedOver =
    facts.note === undefined ? item.passedOver : [...item.passedOver, { path: [], reason: facts.note }];
  const verdict = verdictOn(item, run, facts);
  if (passedOver.length > 0) verdict.passedOver = passedOver;
  if (omitted > 0) verdict.omitted = omitted;
  return verdict;
}

function verdictOn(item: Inspected, run: Run, facts: Facts): Verdict {
  const { subject, object, gap } = item;
  // A finding across objects comes after the manifest was let go, so it is at the object's first line.
  const locate =
    object === undefined && subject.template === 'values'
      ? run.set.locateValue
      : (object?.manifest?.locate ?? (() => ({ line: subject.line })));
  const findings: Finding[] = [];
  const exempt: RuleId[] = [];
  for (const found of allFound(item, facts)) {
    const { rule, fault } = found;
    const { level, doubt } = grade(found, item, run, facts);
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
  if (object?.defect !== undefined) return unchecked(subject, 'unreadable', `broken CRD: ${object.defect}`);
  return gap === undefined ? toVerdict(subject, findings, exempt) : { status: 'unchecked', subject, ...gap };
}
