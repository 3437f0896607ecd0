// Who may do what: by the cluster's roles, and by those that the release makes on its way.
import { arrayAt, stringAt, stringsAt, type Json } from '../manifest/json.js';
import type { TypeName } from '../manifest/manifest.js';
import { memoise } from '../manifest/memoise.js';
import type { Access } from './cluster-view.js';
import type { Known } from './patience.js';
import type { Run } from './run.js';
import type { Write } from './sequence.js';

export const RBAC = 'rbac.authorization.k8s.io';

export type Identity = Omit<Access, 'resourceAttributes'>;
export type Action = Access['resourceAttributes'];
export type AskAccess = (who: Identity, action: Action) => Promise<Known<boolean>>;

export function isRbac({ group }: TypeName): boolean {
  return group === RBAC;
}

/** A review adds no groups, so those that every service account has are named. */
export function accountIdentity(namespace: string, name: string): Identity {
  const groups = ['system:serviceaccounts', `system:serviceaccounts:${namespace}`, 'system:authenticated'];
  return { user: `system:serviceaccount:${namespace}:${name}`, groups };
}

/** Asks from the widest question to the narrowest, since most deployers may do everything. */
export function reviewer({ cluster, patience }: Run): AskAccess | undefined {
  const isAllowed = cluster?.isAllowed;
  if (isAllowed === undefined) return undefined;
  const ask = memoise((access: Access) => patience.ask(() => isAllowed(access)), JSON.stringify);
  return async (who, action) => {
    const everything = { verb: '*', group: '*', resource: '*' };
    const wider = [
      everything,
      { ...everything, namespace: action.namespace },
      { ...action, name: undefined },
    ];
    for (const resourceAttributes of wider) {
      const answer = await ask({ ...who, resourceAttributes });
      if ('unread' in answer || answer.value) return answer;
    }
    return ask({ ...who, resourceAttributes: action });
  };
}

/** Whether the rules of a role allow it. */
export function grants(role: Json | undefined, { verb, group, resource, name }: Action): boolean {
  return arrayAt(role, 'rules').some((rule) => {
    const lists = (field: string, wanted: string): boolean =>
      stringsAt(rule, field).some((listed) => listed === '*' || listed === wanted);
    const names = stringsAt(rule, 'resourceNames');
    return (
      lists('verbs', verb) &&
      lists('apiGroups', group) &&
      lists('resources', resource) &&
      (names.length === 0 || names.includes(name ?? ''))
    );
  });
}

/** Whether a role or a binding of the release counts where the action takes place. */
export function reaches({ summary, namespace }: Write, action: Action): boolean {
  if (summary.type.kind.startsWith('Cluster')) return true;
  return action.namespace !== undefined && (namespace ?? action.namespace) === action.namespace;
}

export function binds({ manifest, namespace }: Write, { user, groups = [] }: Identity): boolean {
  return arrayAt(manifest?.object, 'subjects').some((subject) => {
    const [kind, name = ''] = [stringAt(subject, 'kind'), stringAt(subject, 'name')];
    if (kind !== 'ServiceAccount') return kind === 'Group' ? groups.includes(name) : name === user;
    return accountIdentity(stringAt(subject, 'namespace') ?? namespace ?? 'default', name).user === user;
  });
}
