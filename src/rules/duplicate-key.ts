// A YAML key given twice, so that the first is lost.
import type { Rule } from './rule.js';

export const duplicateKey: Rule = {
  id: 'duplicate-key',
  level: 'warning',
  summary: 'A YAML key given twice, so that the first is lost',
  onManifest(report, { manifest: { repeatedKeys = [] } }) {
    const atTop = repeatedKeys.filter((path) => path.length === 1);
    // Without a `---` between them, two objects are one mapping.
    const isObjectLost = ['kind', 'metadata'].every((key) => atTop.some(([name]) => name === key));
    for (const path of repeatedKeys) {
      if (!isObjectLost || path.length > 1)
        report({ path, fault: { type: 'repeated-key' }, fate: 'dropped' });
      else if (path === atTop[0]) report({ path, fault: { type: 'lost-object' }, fate: 'dropped' });
    }
  },
};
