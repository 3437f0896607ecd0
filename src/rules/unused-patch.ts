import type { Rule } from './rule.js';

export const unusedPatch: Rule = {
  id: 'unused-patch',
  level: 'warning',
  summary: 'A kustomize patch whose target matches nothing',
};
