// What the programs that a release runs in its hooks may do before a write.
import { arrayAt, stringAt, valueAt, type Json } from '../manifest/json.js';
import { memoise } from '../manifest/memoise.js';
import { podSpecPath } from '../merge/carry-over.js';
import { CRD_TYPE } from '../schema/crd.js';
import {
  accountIdentity,
  binds,
  grants,
  isRbac,
  RBAC,
  reaches,
  type Action,
  type Identity,
  type AskAccess,
} from './rights.js';
import type { HookPower, Run } from './run.js';
import type { Write } from './sequence.js';

interface HookProgram {
  step: number;
  account: Identity;
  /** It may hold a kubeconfig. */
  mountsSecret: boolean;
}

const CLUSTER_ADMIN: Json = { rules: [{ apiGroups: ['*'], resources: ['*'], verbs: ['*'] }] };

/** With more hooks or roles than this, searching them for each write would take quadratic time. */
const MAX_SEARCHED = 200;

export function hookPowers(
  writes: readonly Write[],
  review: AskAccess | undefined,
  { cluster, patience }: Run,
): (write: Write, power: HookPower) => Promise<boolean> {
  const hooks = writes.filter(({ turn }) => turn.phase === 'pre-hook' || turn.phase === 'post-hook');
  const programs = hooks.flatMap(programOf);
  // A custom resource may be a workflow that runs with rights of its own.
  const firstCustom = hooks.find(({ kind }) => kind?.source !== 'builtin')?.step ?? Infinity;
  const rbac = writes.filter(({ summary, turn }) => isRbac(summary.type) && turn.phase !== 'idle');
  const roles = new Map(
    rbac.map(({ summary, manifest }) => [`${summary.type.kind}/${summary.name ?? ''}`, manifest?.object]),
  );

  const roleOf = memoise(async (binding: Write): Promise<Json | undefined> => {
    const [kind = '', name = ''] = ['kind', 'name'].map((key) =>
      stringAt(binding.manifest?.object, 'roleRef', key),
    );
    const read = cluster?.stored;
    const known = roles.get(`${kind}/${name}`) ?? (name === 'cluster-admin' ? CLUSTER_ADMIN : undefined);
    if (known !== undefined || read === undefined || !/^(Cluster)?Role$/.test(kind)) return known;
    const namespace = kind === 'Role' ? (binding.namespace ?? 'default') : undefined;
    const address = { group: RBAC, version: 'v1', kind, plural: `${kind.toLowerCase()}s`, namespace, name };
    const answer = await patience.ask(() => read({ ...address, isCustom: false, hasStatus: false }));
    return 'value' in answer ? answer.value : CLUSTER_ADMIN;
  });

  // A role or a binding that is itself a hook is there for the hooks, whichever account they run as.
  const isGrantedBy = async (
    write: Write,
    accounts: readonly Identity[],
    action: Action,
  ): Promise<boolean> => {
    const isHook = write.summary.hookEvents !== undefined;
    if (!reaches(write, action)) return false;
    if (!write.summary.type.kind.endsWith('Binding')) return isHook && grants(write.manifest?.object, action);
    return (
      (isHook || accounts.some((account) => binds(write, account))) && grants(await roleOf(write), action)
    );
  };

  return async (write, power) => {
    if ((hooks[0]?.step ?? Infinity) >= write.step) return false;
    const earlier = programs.filter(({ step }) => step < write.step);
    if (
      earlier.some(({ mountsSecret }) => mountsSecret) ||
      (power !== 'write-crd' && firstCustom < write.step)
    )
      return true;
    if (earlier.length > MAX_SEARCHED || (earlier.length > 0 && rbac.length > 10 * MAX_SEARCHED)) return true;
    const accounts = earlier.map(({ account }) => account);
    const inForce = rbac.filter(
      ({ step, summary }) => step < (summary.hookEvents ? write.step : (earlier.at(-1)?.step ?? 0)),
    );
    const answers = await Promise.all(
      actionsFor(write, power).flatMap((action) => [
        ...inForce.map((granting) => isGrantedBy(granting, accounts, action)),
        ...accounts.map(async (account) => {
          const answer = await review?.(account, action);
          return answer !== undefined && ('unread' in answer || answer.value);
        }),
      ]),
    );
    return answers.includes(true);
  };
}

function programOf({ manifest, kind, namespace, step }: Write): HookProgram[] {
  const path = manifest && kind?.source === 'builtin' ? podSpecPath(manifest.object) : undefined;
  if (path === undefined) return [];
  const pod = valueAt(manifest?.object, ...path);
  const name = stringAt(pod, 'serviceAccountName') ?? stringAt(pod, 'serviceAccount') ?? 'default';
  const mountsSecret = arrayAt(pod, 'volumes').some((volume) =>
    [volume, ...arrayAt(volume, 'projected', 'sources')].some((source) => valueAt(source, 'secret')),
  );
  return [{ step, account: accountIdentity(namespace ?? 'default', name), mountsSecret }];
}

function actionsFor({ kind, summary: { type, name }, namespace }: Write, power: HookPower): Action[] {
  const resource = kind?.plural ?? '';
  if (power === 'make-namespace')
    return [{ verb: 'create', group: '', resource: 'namespaces', name: namespace }];
  if (power === 'write-crd') {
    const crd = {
      group: CRD_TYPE.group,
      resource: 'customresourcedefinitions',
      name: `${resource}.${type.group}`,
    };
    return ['create', 'update', 'patch'].map((verb) => ({ ...crd, verb }));
  }
  const verbs = power === 'delete' ? ['delete', 'deletecollection'] : ['patch', 'update'];
  return verbs.map((verb) => ({ verb, group: type.group, resource, namespace, name }));
}
