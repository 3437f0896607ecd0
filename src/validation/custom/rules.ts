// A CRD's x-kubernetes-validations.
import { STEPS_PER_ERROR } from '../../cel/budget.js';
import { compilingCost, createCompiler, STEPS_PER_COMPILER } from '../../cel/program.js';
import type { Value } from '../../cel/values.js';
import type { Json } from '../../manifest/json.js';
import { shorten, type Path } from '../../manifest/path.js';
import type { CelRule } from '../../schema/constraints.js';
import { ANY_TYPE, schemasAlong, type Schema } from '../../schema/schema.js';
import type { Refuse } from '../refusal.js';
import { kubernetesFunctions } from './cel-functions.js';
import { celValue } from './cel-values.js';
import { stored } from './stored.js';
import { attempt, compiledFor, fateUnlessMerged, isStatusApart, type Validation } from './validation.js';

const MAX_RULE_LENGTH = 300;

export function checkRules(
  refuse: Refuse,
  validation: Validation,
  path: Path,
  value: Json,
  schema: Schema,
): void {
  const rules = schema.constraints?.rules;
  if (rules === undefined || isStatusApart(validation, path)) return;
  let self = undefined as Value | undefined;
  attempt(refuse, validation, path, 'rules', () => {
    validation.budget.spend(rules.length + path.length);
    // CEL has no type for what has none in the schema, and the server skips the rules below it.
    if (schemasAlong(validation.root, path).some(({ types }) => types === ANY_TYPE)) return;
    self = celValue(stored(value, schema, validation), schema);
  });
  if (self === undefined) return;
  for (const rule of rules) {
    attempt(refuse, validation, path, 'rules', () => {
      if (holds(rule, self as Value, validation)) return;
      validation.budget.charge(STEPS_PER_ERROR);
      refuse({
        path: [...path, ...stepsOf(rule.fieldPath)],
        fault: { type: 'broken', rule: wordsOf(rule) },
        fate: fateUnlessMerged(validation, path, value),
      });
    });
  }
}

function holds({ rule: source }: CelRule, self: Value, validation: Validation): boolean {
  const { budget } = validation;
  const compiled = compiledFor(validation);
  const rule = compiled.rules.getOrInsert(source, {});
  budget.spendOnce(compiled, () => STEPS_PER_COMPILER);
  budget.spendOnce(rule, () => compilingCost(source));
  compiled.compileRule ??= createCompiler(kubernetesFunctions());
  rule.program ??= compiled.compileRule(source);
  return rule.program(self, budget);
}

// Never the messageExpression, which holds values.
function wordsOf({ rule, message }: CelRule): string {
  const line = (text: string): string =>
    shorten(
      text
        .slice(0, 10 * MAX_RULE_LENGTH)
        .trim()
        .replace(/\s+/g, ' '),
      MAX_RULE_LENGTH,
    );
  return message === undefined ? `the CRD demands ${line(rule)}` : line(message);
}

/** `.a['b.c']` */
function stepsOf(fieldPath = ''): string[] {
  const steps = fieldPath.slice(0, MAX_RULE_LENGTH).matchAll(/\.([^.[]+)|\['([^']*)'\]/gy);
  return Array.from(steps, ([, name, quoted]) => name ?? quoted ?? '');
}
