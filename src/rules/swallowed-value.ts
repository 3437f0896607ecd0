import type { Rule } from './rule.js';

export const swallowedValue: Rule = {
  id: 'swallowed-value',
  level: 'warning',
  summary: 'A Helm value that a template reads and loses',
};
