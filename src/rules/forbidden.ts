// `pipeline/forbidden-writes.ts` asks the API server, and reports under this rule.
import type { Rule } from './rule.js';

export const forbidden: Rule = {
  id: 'forbidden',
  level: 'error',
  summary: 'An object that the deployer may not write',
};
