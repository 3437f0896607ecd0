// A required field that is absent.
import { isObject, valueAt } from '../manifest/json.js';
import { checkRequired } from '../validation/custom/required.js';
import { validationOf } from './custom-validation.js';
import type { Rule } from './rule.js';

export const missingRequired: Rule = {
  id: 'missing-required',
  level: 'error',
  summary: 'A required field that is absent',
  onValue(report, inspection, path, object, schema) {
    const { required, properties, name } = schema;
    if (inspection.kind.source === 'crd' && name === undefined) {
      checkRequired(report, validationOf(inspection), path, object, schema);
      return;
    }
    if (required === undefined || !isObject(object) || path[0] === 'status') return;
    // The schemas of Go's types overstate what is required.
    for (const field of required) {
      if ((valueAt(object, field) ?? properties?.get(field)?.default) === undefined)
        report({ path: [...path, field], fault: { type: 'missing' }, fate: 'tolerated' });
    }
  },
};
