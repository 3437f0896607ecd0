import type { Rule } from './rule.js';

export const lostInMerge: Rule = {
  id: 'lost-in-merge',
  level: 'warning',
  summary: 'A deploy that succeeds, and leaves the object other than the manifest says',
};
