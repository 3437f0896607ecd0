import type { Rule } from './rule.js';

export const refusedByServer: Rule = {
  id: 'refused-by-server',
  level: 'error',
  summary: 'A write that the API server refused in a dry run',
};
