// An upgrade that changes what the API server has frozen. It would fail after earlier objects were applied.
import { valueAt } from '../manifest/json.js';
import { managersOf } from '../validation/updates/changes.js';
import { forbiddenChanges, hasFrozenFields } from '../validation/updates/frozen.js';
import { installerOf, usesServerSideApply } from './origin.js';
import type { Rule } from './rule.js';

export const immutableField: Rule = {
  id: 'immutable-field',
  level: 'error',
  summary: 'An upgrade that changes a field which cannot be changed',
  compares: hasFrozenFields,
  onStored(report, { manifest, schema, origin }, stored) {
    if (valueAt(stored, 'metadata', 'deletionTimestamp')) return;
    // Helm writes its record as "Helm", and its objects under the name of the program.
    const isOwn = (manager: string): boolean =>
      /helm/i.test(manager) || manager === installerOf(origin)?.manager;
    const update = { written: manifest.object, stored, schema, isApply: usesServerSideApply(origin) };
    for (const { path, what, against = path, isCertain } of forbiddenChanges(manifest.type, update)) {
      const managers = managersOf(stored, against);
      // With no manager, the server chose the value: a default, or a cluster IP.
      const isOthers = managers.length > 0 && !managers.some(isOwn);
      report({
        path,
        fault: { type: 'immutable', what },
        // The last manifest is not at hand, so a difference in what someone else wrote may be no change.
        fate: isCertain && !isOthers ? 'refused' : 'tolerated',
        hint: () => ({ type: 'advice', text: 'keep it, or delete the object first' }),
      });
    }
  },
};
