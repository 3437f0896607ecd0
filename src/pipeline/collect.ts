import { LimitError } from '../manifest/limits.js';
import type { Report } from '../rules/problem.js';
import type { Rule } from '../rules/rule.js';
import { grader } from './decide.js';
import type { Inspected, Run } from './run.js';

/** Takes down what each rule finds in one object. Throws a LimitError to end a search that finds too much. */
export function collector(item: Inspected, run: Run): (rule: Rule) => Report {
  const { maxErrors } = run;
  const { manifest } = item;
  const grade = grader(item, run);
  let errors = 0;
  return (rule) => (problem) => {
    if (manifest !== undefined && run.set.standingOf?.(manifest, problem) === 'moot') return;
    const found = { ...problem, rule };
    if (maxErrors !== undefined && grade(found).level === 'error' && ++errors > maxErrors)
      throw new LimitError(`it has more than the limit of ${maxErrors} errors`);
    item.found.push(found);
  };
}
