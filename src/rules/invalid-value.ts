// A value that the API server's validation refuses.
import { findInvalidValues } from '../validation/builtin/refusals.js';
import { checkEmbeddedType } from '../validation/custom/embedded.js';
import { checkValue } from '../validation/custom/values.js';
import type { Cure } from '../validation/refusal.js';
import { validationOf } from './custom-validation.js';
import { nearestName } from './hints/nearest-name.js';
import type { Rule } from './rule.js';

const MAX_COMPARED_OPTIONS = 500;

export const invalidValue: Rule = {
  id: 'invalid-value',
  level: 'error',
  summary: 'A value that the API server refuses',
  onValue(report, inspection, path, value, schema) {
    findInvalidValues(report, inspection, path, value, schema);
    if (inspection.kind.source !== 'crd' || schema.name !== undefined) return;
    checkValue(report, validationOf(inspection), path, value, schema, nearestOption);
    checkEmbeddedType(report, path, value, schema);
  },
};

function nearestOption(value: string, options: readonly string[]): Cure | undefined {
  const near = nearestName(value, options.slice(0, MAX_COMPARED_OPTIONS));
  return near && { type: 'choose', value: near.name };
}
