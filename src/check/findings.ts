import { formatPath, type Path } from '../manifest/path.js';
import type { Problem, Rule, RuleId } from '../rules/rule.js';
import type { Context } from './context.js';
import { exemptionTest } from './exemptions.js';
import { toVerdict, type Finding, type Subject, type Verdict } from './verdict.js';

export type Found = [Rule, Problem];

const nothing = (): undefined => undefined;

/** Gives what the rules found its level, and sets aside what is exempt. */
export function weigh(
  found: readonly Found[],
  subject: Subject,
  { policy, requester }: Context,
  lineOf?: (path: Path) => number,
): Verdict {
  if (found.length === 0) return { status: 'clean', subject };
  const isExempt = exemptionTest(policy.exemptions, subject, requester);
  const findings: Finding[] = [];
  const exempt: RuleId[] = [];
  for (const [{ id: rule, level }, { path: steps, message, hint = nothing, tolerated }] of found) {
    const path = formatPath(steps);
    if (isExempt(rule, path)) exempt.push(rule);
    else
      findings.push({
        rule,
        level: tolerated ? 'warning' : level,
        path,
        message,
        hint,
        line: () => lineOf?.(steps),
      });
  }
  return toVerdict(subject, findings, exempt);
}
