// Server-side apply will change a field that another manager owns, and fail unless it is forced.
import { FLUX_MANAGER } from '../helm/installer.js';
import { installerOf } from './origin.js';
import type { Rule } from './rule.js';

const CURE = 'take it out of the chart, set it to the stored value, or overwrite it with --force-conflicts';

export const fieldConflict: Rule = {
  id: 'field-conflict',
  level: 'warning',
  summary: 'A field that another manager owns, so that server-side apply conflicts',
  onUpdate(report, { origin }, { merged, method }) {
    // Flux forces every conflict of an object that exists.
    const managers = method.type === 'apply' ? method.own.map(({ manager }) => manager) : [];
    if ([installerOf(origin)?.manager, ...managers].includes(FLUX_MANAGER)) return;
    for (const { path, manager } of merged.conflicts) {
      const fault = { type: 'conflict', manager } as const;
      report({ path, fault, fate: 'unappliable', hint: () => ({ type: 'advice', text: CURE }) });
    }
  },
};
