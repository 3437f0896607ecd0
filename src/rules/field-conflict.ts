import type { Rule } from './rule.js';

export const fieldConflict: Rule = {
  id: 'field-conflict',
  level: 'warning',
  summary: 'A field that another manager owns, so that server-side apply conflicts',
};
