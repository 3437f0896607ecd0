// A value that the API server's validation refuses.
import { findInvalidValues } from '../validation/builtin/refusals.js';
import { checkEmbeddedType } from '../validation/custom/embedded.js';
import { checkValue } from '../validation/custom/values.js';
import { validationOf } from './custom-validation.js';
import type { Rule } from './rule.js';

export const invalidValue: Rule = {
  id: 'invalid-value',
  level: 'error',
  summary: 'A value that the API server refuses',
  onValue(report, inspection, path, value, schema) {
    findInvalidValues(report, inspection, path, value, schema);
    if (inspection.kind.source !== 'crd' || schema.name !== undefined) return;
    checkValue(report, validationOf(inspection), path, value, schema);
    checkEmbeddedType(report, path, value, schema);
  },
};
