// A YAML key given twice, so that the first is lost.
import type { Rule } from './rule.js';

export const duplicateKey: Rule = {
  id: 'duplicate-key',
  level: 'warning',
  summary: 'A YAML key given twice, so that the first is lost',
  onManifest(report, { manifest }) {
    for (const path of manifest.repeatedKeys ?? []) {
      report({ path, fault: { type: 'repeated-key' }, fate: 'dropped' });
    }
  },
};
