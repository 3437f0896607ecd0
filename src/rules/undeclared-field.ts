// A field that the API server will drop.
import { isEmpty } from './empty.js';
import { hintForUndeclared } from './hints/undeclared.js';
import type { Rule } from './rule.js';

export const undeclaredField: Rule = {
  id: 'undeclared-field',
  level: 'error',
  summary: 'A field that the API server will drop',
  afterValidation: true,
  onUndeclared(report, inspection, at, value) {
    if (inspection.origin.type === 'object' && isEmpty(value)) return;
    const path = [...at];
    report({
      path,
      fault: { type: 'undeclared' },
      fate: 'dropped',
      hint: () => hintForUndeclared(inspection, path, value),
    });
  },
};
