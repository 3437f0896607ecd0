import { LimitError } from '../manifest/limits.js';
import { formatPath, type Path } from '../manifest/path.js';
import type { Problem, Rule, RuleId } from '../rules/rule.js';
import type { Context } from './context.js';
import { exemptionTest } from './exemptions.js';
import { failureOf } from './failure.js';
import { toVerdict, type Finding, type Subject, type Verdict } from './verdict.js';

export type Collect = (rule: Rule, problem: Problem) => void;

const nothing = (): undefined => undefined;

/** Runs rules, gives what they find its level, and sets aside what is exempt. */
export function collectFindings(
  subject: Subject,
  { policy, requester, maxErrors = Infinity }: Context,
  lineOf: ((path: Path) => number) | undefined,
  search: (collect: Collect) => void,
): Verdict {
  const findings: Finding[] = [];
  const exempt: RuleId[] = [];
  let errors = 0;
  let isExempt: ReturnType<typeof exemptionTest> | undefined;
  try {
    search(({ id: rule, level: configured }, { path: steps, message, hint = nothing, tolerated }) => {
      const path = formatPath(steps);
      isExempt ??= exemptionTest(policy.exemptions, subject, requester);
      if (isExempt(rule, path)) {
        exempt.push(rule);
        return;
      }
      const level = tolerated ? 'warning' : configured;
      if (level === 'error' && ++errors > maxErrors)
        throw new LimitError(`it has more than the limit of ${maxErrors} errors`);
      findings.push({ rule, level, path, message, hint, line: () => lineOf?.(steps) });
    });
  } catch (error) {
    // An error that was found stands, whatever stopped the search after it.
    if (errors === 0) throw error;
    return { status: 'findings', subject, findings, exempt, rest: failureOf(subject, error) };
  }
  return toVerdict(subject, findings, exempt);
}
