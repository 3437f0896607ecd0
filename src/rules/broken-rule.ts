// A rule that the API server holds an object to, beyond what its schema says of each value.
import { findBrokenRules } from '../validation/builtin/refusals.js';
import { checkRules } from '../validation/custom/rules.js';
import { validationOf } from './custom-validation.js';
import type { Rule } from './rule.js';

export const brokenRule: Rule = {
  id: 'broken-rule',
  level: 'error',
  summary: "A CRD's CEL rule, or a rule across fields, that the object breaks",
  onValue(report, inspection, path, value, schema) {
    findBrokenRules(report, inspection, path, value, schema);
    if (schema.constraints?.rules !== undefined)
      checkRules(report, validationOf(inspection), path, value, schema);
  },
};
