// What a write finds under its name.
import { valueAt, type JsonObject } from '../manifest/json.js';
import { groupKindOf, type TypeName } from '../manifest/manifest.js';
import { memoise } from '../manifest/memoise.js';
import { installerOf, operationOf, usesServerSideApply } from '../rules/origin.js';
import { servedVersions, type Kind } from '../schema/kind.js';
import { hasFrozenFields } from '../validation/updates/frozen.js';
import { isNeverRead } from './cluster-view.js';
import type { InspectedObject, Run } from './run.js';
import { isDeleted, type Write } from './sequence.js';

/** `kind` is the cluster's own, which a CRD in the release may be about to change. */
export type Stored =
  | { state: 'absent' }
  | { state: 'present'; object: JsonObject; kind: Kind }
  /** `hasFailed` sets a read that went wrong apart from one that is never made. */
  | { state: 'unread'; reason: string; hasFailed: boolean; kind?: Kind };

export const ABSENT: Stored = { state: 'absent' };

/** Besides those with frozen fields, the kinds that the chart may read. Their fields can conflict. */
const OTHERS_READ = new Set([
  ...[
    'rbac.authorization.k8s.io/Role',
    'rbac.authorization.k8s.io/ClusterRole',
    'policy/PodDisruptionBudget',
  ],
  ...['networking.k8s.io/Ingress', 'networking.k8s.io/NetworkPolicy', 'autoscaling/HorizontalPodAutoscaler'],
]);

/** Whether even a sound manifest is held against the stored object. */
export function isCompared(
  { summary: { type }, turn }: InspectedObject,
  { set, cluster, deployer }: Run,
): boolean {
  if (deployer !== undefined) return turn.phase !== 'crds';
  const { origin } = set;
  if (cluster?.stored === undefined || operationOf(origin) !== 'upgrade' || turn.phase !== 'object')
    return false;
  const isMerged = hasFrozenFields(type) || groupKindOf(type) === 'batch/CronJob';
  if (usesServerSideApply(origin)) return isMerged || OTHERS_READ.has(groupKindOf(type));
  // A release that is deployed already changes nothing.
  return isMerged && !(origin.type === 'release' && origin.release.info.status === 'deployed');
}

const unread = (reason: string, kind?: Kind): Stored => ({ state: 'unread', reason, hasFailed: false, kind });

/** Gives what the cluster holds now under the name of a write. It asks once for each. */
export function storedReader(run: Run): (write: Write) => Promise<Stored> {
  const { schemas, cluster, patience, deployer } = run;
  const installedKind = memoise(
    (type: TypeName) => patience.ask(async () => (await schemas.lookup(type)) ?? schemas.reread?.(type)),
    groupKindOf,
  );
  return memoise(async (write: Write): Promise<Stored> => {
    const { type, name } = write.summary;
    const read = cluster?.stored;
    if (name === undefined) return ABSENT;
    const installed = write.isOwnKind ? await installedKind(type) : { value: write.kind };
    if ('unread' in installed) return unread(installed.unread);
    const kind = installed.value;
    if (kind === undefined) {
      // Offline, a kind that is not known may well be installed.
      const mayExist = cluster === undefined && operationOf(run.set.origin) === 'upgrade';
      return mayExist ? unread('fieldgate is offline') : ABSENT;
    }
    if (read === undefined || kind.plural === '' || (deployer === undefined && isNeverRead(kind)))
      return unread('fieldgate does not read it', kind);
    if (!servedVersions(kind).includes(type.version)) return unread('its version is not served yet', kind);

    const answer = await patience.ask(() =>
      read({
        ...type,
        plural: kind.plural,
        namespace: kind.namespaced ? (write.namespace ?? 'default') : undefined,
        name,
        isCustom: kind.source !== 'builtin',
        hasStatus: kind.versions.some((version) => version.hasStatus && version.name === type.version),
      }),
    );
    if ('unread' in answer) return { state: 'unread', reason: answer.unread, hasFailed: true, kind };
    return answer.value === undefined ? ABSENT : { state: 'present', object: answer.value, kind };
  });
}

/** What it will hold when the write's turn comes. */
export async function storedInTurn(
  write: Write,
  read: (write: Write) => Promise<Stored>,
  run: Run,
): Promise<Stored> {
  const { origin } = run.set;
  // Without an installer nothing says what is stored, so each object is judged as a create.
  const isOffline = installerOf(origin) === undefined && operationOf(origin) !== 'upgrade' && !run.deployer;
  const isCreatedHook =
    write.summary.hookEvents !== undefined &&
    (!usesServerSideApply(origin) || isDeleted(write, 'before-hook-creation'));
  if (isOffline || isCreatedHook) return ABSENT;
  const { earlier } = write;
  if (earlier?.turn.phase === 'pre-hook' && isDeleted(earlier, 'hook-succeeded')) return ABSENT;
  if (earlier !== undefined) return unread('an earlier write of the release changes it');
  const stored = await read(write);
  const isGoing = stored.state === 'present' && valueAt(stored.object, 'metadata', 'deletionTimestamp');
  return isGoing ? unread('it is being deleted') : stored;
}
