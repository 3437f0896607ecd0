// A required field that is absent.
import { findMissingFields } from '../validation/builtin/refusals.js';
import { checkRequired } from '../validation/custom/required.js';
import { validationOf } from './custom-validation.js';
import type { Rule } from './rule.js';

export const missingRequired: Rule = {
  id: 'missing-required',
  level: 'error',
  summary: 'A required field that is absent',
  onValue(report, inspection, path, value, schema) {
    findMissingFields(report, inspection, path, value, schema);
    if (inspection.kind.source === 'crd' && schema.name === undefined)
      checkRequired(report, validationOf(inspection), path, value, schema);
  },
};
