// A required field that is absent. A mutating webhook may still fill it, and built-in schemas overstate it.
import { isObject, valueAt } from '../manifest/json.js';
import type { Rule } from './rule.js';

export const missingRequired: Rule = {
  id: 'missing-required',
  level: 'warning',
  summary: 'A required field that is absent',
  onValue(report, _, path, object, { required, properties }) {
    if (required === undefined || !isObject(object) || path[0] === 'status') return;
    for (const field of required) {
      const value = valueAt(object, field);
      const schema = properties?.get(field);
      const isAbsent = value === undefined || (value === null && !schema?.nullable);
      if (isAbsent && schema?.default === undefined) {
        report({ path: [...path, field], fault: { type: 'missing' }, fate: 'refused-unless-merged' });
      }
    }
  },
};
