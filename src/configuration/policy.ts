import { RULES } from '../rules/all.js';
import type { Level, Rule, RuleId } from '../rules/rule.js';
import { compileExemptions, type Exemption, type ExemptionTest } from './exemptions.js';

/** The configuration file. The chart's values have the same keys. */
export interface Configuration {
  rules?: Partial<Record<RuleId, Level | 'off'>>;
  exemptions?: Exemption[];
  /** Mutators that mend no mistake, by the name of the webhook, its configuration or the policy. */
  ignoreMutators?: string[];
}

/** The configuration, ready for use. */
export interface Policy {
  /** The rules that are on, each with its configured level. */
  rules: readonly Rule[];
  /** Those that apply to an object that the API server has validated already. */
  rulesAfterValidation: readonly Rule[];
  /** Absent if nothing is. */
  isExempt: ExemptionTest | undefined;
  ignoresMutator: (name: string) => boolean;
}

export function toPolicy({
  rules: levels = {},
  exemptions = [],
  ignoreMutators = [],
}: Configuration): Policy {
  const rules = RULES.flatMap((rule) => {
    const level = levels[rule.id] ?? rule.level;
    return level === 'off' ? [] : [{ ...rule, level }];
  });
  return {
    rules,
    rulesAfterValidation: rules.filter((rule) => rule.afterValidation),
    isExempt: exemptions.length === 0 ? undefined : compileExemptions(exemptions),
    ignoresMutator: (name) => ignoreMutators.includes(name),
  };
}
