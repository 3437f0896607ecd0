// An upgrade that changes what the API server has frozen. It would fail after earlier objects were applied.
import { formatPath } from '../manifest/path.js';
import { pathInManifest } from '../merge/structure.js';
import { forbiddenChanges } from '../validation/updates/frozen.js';
import type { Rule } from './rule.js';

const RENAME = 'keep it, or give the object a new name';
const RELABEL = `${RENAME}; deleting it first stops its pods`;

/** No advice may cost data, and one that costs an outage says so. */
const ADVICE: Record<string, string | undefined> = {
  Deployment: RELABEL,
  DaemonSet: RELABEL,
  ReplicaSet: RELABEL,
  StatefulSet:
    'keep it, or first run kubectl delete statefulset --cascade=orphan, which leaves its pods and claims as they are',
  Job: `${RENAME}, which runs it again`,
  Service: `${RENAME}; deleting it first drops its traffic and its addresses`,
  PersistentVolumeClaim:
    'keep it, or add a claim under a new name and copy the data before this one leaves the release',
  StorageClass: `keep it, or add a class under a new name`,
};

export const immutableField: Rule = {
  id: 'immutable-field',
  level: 'error',
  summary: 'An upgrade that changes a field which cannot be changed',
  onUpdate(report, { kind, schema }, { written, stored, merged: { object } }) {
    for (const { field, path, what, isCertain } of forbiddenChanges(kind, { object, stored, schema })) {
      report({
        path: pathInManifest(written, object, schema, path),
        fault: { type: 'immutable', field: formatPath(field), what },
        fate: isCertain ? 'refused' : 'tolerated',
        byTable: true,
        hint: () => ({ type: 'advice', text: ADVICE[kind.kind] ?? RENAME }),
      });
    }
  },
};
