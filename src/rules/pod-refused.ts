import type { Rule } from './rule.js';

export const podRefused: Rule = {
  id: 'pod-refused',
  level: 'warning',
  summary: 'A pod or claim of a workload that the API server refused in a dry run',
};
