import { RULES } from '../rules/all.js';
import type { Rule } from '../rules/rule.js';
import type { Configuration } from './configuration.js';
import { compileExemption, type CompiledExemption } from './exemptions.js';

/** The configuration, ready for use. */
export interface Policy {
  /** The rules that are on, each with its configured level. */
  rules: readonly Rule[];
  /** Those that apply to an object that the API server has validated already. */
  rulesAfterValidation: readonly Rule[];
  exemptions: readonly CompiledExemption[];
}

export function toPolicy({ rules: levels = {}, exemptions = [] }: Configuration): Policy {
  const rules = RULES.flatMap((rule) => {
    const level = levels[rule.id] ?? rule.level;
    return level === 'off' ? [] : [{ ...rule, level }];
  });
  return {
    rules,
    rulesAfterValidation: rules.filter((rule) => rule.afterValidation),
    exemptions: exemptions.map(compileExemption),
  };
}
