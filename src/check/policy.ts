import { RULES } from '../rules/all.js';
import type { Rule } from '../rules/rule.js';
import type { Configuration } from './configuration.js';
import { compileExemption, type CompiledExemption } from './exemptions.js';

/** The configuration, ready for use. */
export interface Policy {
  /** The rules that are on, each with its configured level. */
  rules: readonly Rule[];
  exemptions: readonly CompiledExemption[];
}

export function toPolicy({ rules: levels = {}, exemptions = [] }: Configuration): Policy {
  const rules = RULES.flatMap((rule) => {
    const level = levels[rule.id] ?? rule.level;
    return level === 'off' ? [] : [{ ...rule, level }];
  });
  return { rules, exemptions: exemptions.map(compileExemption) };
}

/** For an object that the API server has validated already. */
export function afterValidation(policy: Policy): Policy {
  return { ...policy, rules: policy.rules.filter((rule) => rule.afterValidation) };
}
