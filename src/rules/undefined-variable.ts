import type { Rule } from './rule.js';

export const undefinedVariable: Rule = {
  id: 'undefined-variable',
  level: 'warning',
  summary: 'A variable that Flux will substitute, and that nothing defines',
};
