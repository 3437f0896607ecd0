import type { Problem, Report } from '../rules/problem.js';
import type { Rule } from '../rules/rule.js';
import { isGatedOff } from '../schema/gates.js';
import { isValidationFate } from '../validation/refusal.js';
import { grade } from './decide.js';
import { TooManyErrors } from './failure.js';
import type { Noted } from './read.js';
import type { Found, Inspected, Run } from './run.js';

// More than these change nothing about a review, and cost everyone time and memory.
const MAX_ERRORS_IN_OBJECT = 1000;
const MAX_ERRORS_IN_SET = 5000;
const MAX_OTHERS_IN_SET = 1000;

/** Takes down what each rule finds in one object. Throws to end a bounded search that finds too much. */
export function collector(item: Inspected, run: Run): (rule: Rule) => Report {
  const manifest = item.object?.manifest;
  const { set, kept } = run;
  let errors = 0;
  return (rule) => (problem) => {
    if (manifest !== undefined && set.trustIn?.(manifest, problem) === 'excused') return;
    if (isDroppedFirst(problem, item)) return;
    const found = { ...problem, rule };
    const level = run.isBounded ? grade(found, item, run).level : undefined;
    if (level === 'error') {
      // An object's first error is always kept: those before it may yet turn out to be warnings.
      if (++errors > MAX_ERRORS_IN_OBJECT || (++kept.errors > MAX_ERRORS_IN_SET && errors > 1))
        throw new TooManyErrors();
    } else if (level !== undefined && ++kept.others > MAX_OTHERS_IN_SET) {
      // The search goes on, or a thousand warnings would hide an error.
      if (level === 'warning') item.omitted++;
      return;
    }
    item.found.push(found);
  };
}

// The server validates nothing under a field whose feature gate is off.
function isDroppedFirst({ fate, path }: Problem, { object }: Inspected): boolean {
  const { kind, summary } = object ?? {};
  const schema = isValidationFate(fate) && summary ? kind?.schemaOf(summary.type.version) : undefined;
  return kind !== undefined && schema !== undefined && isGatedOff(kind, schema, path);
}

/** What was found outside the rules' walk, unless its rule is off. */
export function toFound(noted: Iterable<Noted>, { policy }: Run): Found[] {
  return [...noted].flatMap(({ level, ...problem }) => {
    const rule = policy.rules.find(({ id }) => id === problem.rule);
    return rule === undefined ? [] : { ...problem, rule: { ...rule, level: level ?? rule.level } };
  });
}
