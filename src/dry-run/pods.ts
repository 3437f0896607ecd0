// A workload is stored even if its pods never can be. So one of them is tried too, and a new StatefulSet's claims.
import { isDeepStrictEqual } from 'node:util';
import type { Api } from '../client/api.js';
import { collectionPath } from '../client/discovery.js';
import { arrayAt, isObject, stringAt, valueAt, type Json, type JsonObject } from '../manifest/json.js';
import { groupKindOf } from '../manifest/manifest.js';
import type { Path } from '../manifest/path.js';
import type { PlannedWrite } from '../pipeline/deployer.js';
import type { Noted } from '../pipeline/read.js';
import { cureAmong, dependenceOn, nameOf, runsProgram, storedOf } from './earlier-writes.js';
import { explain, type SideTrial } from './explain.js';
import { hideValues } from './hide-values.js';
import { isOverQuota, judgeOf, sendDryRun, userWithoutRight, whyNotTried } from './send.js';

const TEMPLATE = ['spec', 'template'];
const TEMPLATES: Record<string, string[]> = {
  'apps/Deployment': TEMPLATE,
  'apps/StatefulSet': TEMPLATE,
  'apps/DaemonSet': TEMPLATE,
  'apps/ReplicaSet': TEMPLATE,
  '/ReplicationController': TEMPLATE,
  'batch/Job': TEMPLATE,
  'batch/CronJob': ['spec', 'jobTemplate', ...TEMPLATE],
};

/** The fields of a pod that name another object, which has to exist. */
const REFERENCES: Record<string, string> = {
  serviceAccountName: 'ServiceAccount',
  serviceAccount: 'ServiceAccount',
  priorityClassName: 'PriorityClass',
  runtimeClassName: 'RuntimeClass',
};

/** A write that the server took. */
export interface Workload {
  write: PlannedWrite;
  /** What it would store. */
  object: JsonObject;
  warnings: readonly string[];
  /** The writes that have changed something by the time that its pods are needed. */
  earlier: readonly PlannedWrite[];
}

/** Something that a controller creates from the template at `path`. */
interface Offspring {
  noun: 'pod' | 'claim';
  path: Path;
  body: JsonObject;
}

export async function tryPods(api: Api, workload: Workload): Promise<SideTrial> {
  const results: SideTrial[] = [];
  for (const offspring of offspringOf(workload)) results.push(await tryOffspring(api, offspring, workload));
  return { noted: results.flatMap(({ noted }) => noted), note: results.find(({ note }) => note)?.note };
}

function offspringOf({ write, object, earlier }: Workload): Offspring[] {
  const path = TEMPLATES[groupKindOf(write.manifest.type)];
  const stored = write.isRecreated ? undefined : storedOf(write);
  if (path === undefined || isIdle(object)) return [];
  const template = valueAt(object, ...path);
  if (!isIdle(stored) && isDeepStrictEqual(template, valueAt(stored, ...path))) return [];

  const claims = arrayAt(object, 'spec', 'volumeClaimTemplates').map((claim) => {
    const name = stringAt(claim, 'metadata', 'name') ?? '';
    return { claim, name, claimName: `${name}-${nameOf(write)}-0` };
  });
  const spec = Object.entries(objectAt(template, 'spec')).filter(
    ([field, value]) =>
      !earlier.some(
        (other) =>
          other.manifest.type.kind === REFERENCES[field] && nameOf(other) === value && !storedOf(other),
      ),
  );
  const volumes = [
    ...claims.map(({ name, claimName }) => ({ name, persistentVolumeClaim: { claimName } })),
    ...arrayAt(template, 'spec', 'volumes').filter((own) =>
      claims.every(({ name }) => name !== stringAt(own, 'name')),
    ),
  ];
  const pod = {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { ...metadataOf(template), generateName: `${nameOf(write) || 'pod'}-` },
    spec: { ...Object.fromEntries(spec), volumes },
  };
  const newClaims = (stored === undefined ? claims : []).map(({ claim, claimName }, index) => ({
    noun: 'claim' as const,
    path: ['spec', 'volumeClaimTemplates', index],
    body: {
      apiVersion: 'v1',
      kind: 'PersistentVolumeClaim',
      metadata: { ...metadataOf(claim), name: claimName },
      spec: valueAt(claim, 'spec'),
    },
  }));
  return [{ noun: 'pod', path, body: pod }, ...newClaims];
}

async function tryOffspring(
  api: Api,
  { noun, path, body }: Offspring,
  workload: Workload,
): Promise<SideTrial> {
  const { write, earlier } = workload;
  const { namespace } = write;
  const resource = { group: '', version: 'v1', plural: noun === 'pod' ? 'pods' : 'persistentvolumeclaims' };
  const answer = await sendDryRun(api, collectionPath(resource, namespace), { method: 'POST', body });
  if (!('refused' in answer) || answer.refused.reason === 'AlreadyExists') return { noted: [] };

  const { refused } = answer;
  const untried = (reason: string): SideTrial => ({
    noted: [],
    note: `its ${noun} was not tried, since ${reason}`,
  });
  // A controller's pod has an owner and another author, so a policy may judge it differently.
  // An earlier hook's program may make the account or class that is missing.
  const isCertain = !judgeOf(refused) && !(refused.message.endsWith('found') && earlier.some(runsProgram));
  const stopsHelm = write.phase.endsWith('hook') && write.manifest.type.kind === 'Job' && isCertain;
  const note = (at: Path, words: string): Noted => ({
    rule: 'pod-refused',
    level: stopsHelm ? 'error' : undefined,
    path: [...path, ...at],
    fault: { type: 'refused-by-server', what: `its ${noun}s will be refused: ${words}` },
    fate: 'unappliable',
  });
  if (userWithoutRight(refused) !== undefined) {
    const violation = noun === 'pod' ? await enforcedViolation(api, workload) : undefined;
    return violation === undefined
      ? untried(`you may not create ${resource.plural}`)
      : { noted: [note([], hideValues(violation, [body]))] };
  }
  const reason = whyNotTried(refused);
  if (reason !== undefined) return untried(reason);
  if (refused.message.includes('serviceaccount "default" not found'))
    return untried('the namespace has no default ServiceAccount yet');
  if (isOverQuota(refused) && replacesPods(workload))
    return untried('its old pods will free some of the quota');
  const cure = cureAmong(earlier, { ...resource, refused, body, namespace });
  if (cure !== undefined) return untried(dependenceOn(cure));
  return { noted: explain(refused, body).map(({ path: at, words }) => note(at, words)) };
}

/** Pod Security warns of the workload itself. That foretells a refusal if the namespace enforces the same level. */
async function enforcedViolation(
  api: Api,
  { write, warnings, earlier }: Workload,
): Promise<string | undefined> {
  const violation = warnings.find((text) => text.startsWith('would violate PodSecurity'));
  const isRelabelled = earlier.some(
    (other) => other.manifest.type.kind === 'Namespace' && nameOf(other) === write.namespace,
  );
  if (violation === undefined || isRelabelled) return undefined;
  const path = `/api/v1/namespaces/${encodeURIComponent(write.namespace ?? '')}`;
  const labels = valueAt(await api.find(path).catch(() => undefined), 'metadata', 'labels');
  const [level = '', version = 'latest'] = ['enforce', 'enforce-version'].map((key) =>
    stringAt(labels, `pod-security.kubernetes.io/${key}`),
  );
  return violation.startsWith(`would violate PodSecurity "${level}:${version}"`) ? violation : undefined;
}

function isIdle(workload: JsonObject | undefined): boolean {
  return valueAt(workload, 'spec', 'replicas') === 0 || valueAt(workload, 'spec', 'suspend') === true;
}

/** Whether an old pod may go before a new one comes. */
function replacesPods({ write, object }: Workload): boolean {
  const surge = valueAt(object, 'spec', 'strategy', 'rollingUpdate', 'maxSurge');
  return (
    !write.isRecreated && storedOf(write) !== undefined && [undefined, 0, '0%'].some((none) => none === surge)
  );
}

function metadataOf(template: Json | undefined): JsonObject {
  const { labels, annotations } = objectAt(template, 'metadata');
  return { labels, annotations };
}

function objectAt(value: Json | undefined, key: string): JsonObject {
  const found = valueAt(value, key);
  return isObject(found) ? found : {};
}
