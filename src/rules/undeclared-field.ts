// A field that the API server will drop.
import { isEmpty } from './empty.js';
import { hintForUndeclared } from './hints/undeclared.js';
import type { Rule } from './rule.js';

const GLUED_VALUE = /^([^:=]*[:=])./s;

export const undeclaredField: Rule = {
  id: 'undeclared-field',
  level: 'error',
  summary: 'A field that the API server will drop',
  afterValidation: true,
  onUndeclared(report, inspection, at, value) {
    if (inspection.origin.type === 'object' && isEmpty(value)) return;
    const dropped = { fault: { type: 'undeclared' }, fate: 'dropped' } as const;
    // In `{password:secret}` YAML reads the value as a part of the key, and it must not be shown.
    const name = value === null ? GLUED_VALUE.exec(String(at.at(-1)))?.[1] : undefined;
    if (name === undefined) {
      const path = [...at];
      report({ path, ...dropped, hint: () => hintForUndeclared(inspection, path, value) });
    } else {
      report({
        path: at.with(-1, `${name}...`),
        ...dropped,
        hint: () => ({ type: 'space-after-colon' }),
      });
    }
  },
};
