import type { Rule } from './rule.js';

export const forbidden: Rule = {
  id: 'forbidden',
  level: 'error',
  summary: 'An object that the deployer may not write',
};
