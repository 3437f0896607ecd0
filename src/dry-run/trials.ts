// Tries the writes of a deploy, and says of each refusal whether the real write would meet it too.
import { isDeepStrictEqual } from 'node:util';
import pLimit from 'p-limit';
import type { Api } from '../client/api.js';
import { isObject, stringAt, valueAt, type Json, type JsonObject } from '../manifest/json.js';
import { groupKindOf } from '../manifest/manifest.js';
import type { Deployer, PlannedWrite, Trial } from '../pipeline/deployer.js';
import { isCrd } from '../schema/crd.js';
import { tryDeletion } from './deletions.js';
import { cureAmong, dependenceOn, holdsAll, nameOf, portTakenAmong, storedOf } from './earlier-writes.js';
import { causesOf, conflictingManagerOf, explain, toNoted, type Explanation } from './explain.js';
import { tryPods } from './pods.js';
import {
  collectionFinder,
  CONCURRENT_REQUESTS,
  isStale,
  sendWrite,
  type Applier,
  type Collection,
} from './requests.js';
import {
  isOverQuota,
  judgeOf,
  lacksNamespace,
  userWithoutRight,
  whyNotTried,
  type Answer,
  type Refused,
} from './send.js';

const CRD_TO_COME = 'its CRD is yet to be written';

export interface Deploy {
  api: Api;
  applier: Applier;
  /** Where an object goes that names no namespace. */
  namespace: string;
  /** Set for a Helm release, whose own namespace is tried with its record. */
  release?: { name: string; mustOwn: boolean };
  onProgress: (done: number, all: number) => void;
}

interface Sent {
  write: PlannedWrite;
  collection: Collection;
  answer: Answer;
}

export function writeTrier(deploy: Deploy): Deployer['tryWrites'] {
  const collectionOf = collectionFinder(deploy.api, deploy.namespace);
  const limit = pLimit(CONCURRENT_REQUESTS);
  return async (writes) => {
    const firsts = new Map(writes.toReversed().map((write) => [identityOf(write), write]));
    let done = 0;
    const send = async (write: PlannedWrite): Promise<Sent | Trial> => {
      deploy.onProgress(++done, writes.length);
      if (isForeign(write, deploy)) return refusal([{ path: [], words: FOREIGN }]);
      if (lacksName(write, deploy)) return refusal([{ path: ['metadata'], words: NAMELESS }]);
      if (write.method === 'none') return { status: 'untried' };
      if (nameOf(write) !== '' && firsts.get(identityOf(write)) !== write)
        return untried('an earlier write is of the same object');
      const collection = await collectionOf(write.manifest, write.namespace);
      if (collection !== undefined)
        return { write, collection, answer: await sendWrite(deploy.api, write, collection, deploy.applier) };
      if (write.isOwnKind) return untried(CRD_TO_COME);
      return write.phase === 'object' && deploy.release !== undefined
        ? refusal([{ path: ['kind'], words: 'it does not serve this kind' }])
        : untried('the cluster does not serve this kind yet');
    };
    const results = await limit.map(writes, send);

    const changing = results.map((result, index) => (changesNothing(result) ? undefined : writes[index]));
    const upTo = (end: number): PlannedWrite[] =>
      changing.slice(0, end).filter((write) => write !== undefined);
    // A controller keeps trying to create its pods, whereas Helm waits for a hook before it goes on.
    const all = upTo(writes.length);
    const changedCrds = new Set(all.filter(({ manifest }) => isCrd(manifest)).map(nameOf));
    return limit.map(results, async (result, index) => {
      if ('status' in result) return result;
      const { write, collection, answer } = result;
      if (write.isOwnKind && changedCrds.has(`${collection.plural}.${collection.group}`))
        return untried(CRD_TO_COME);
      if ('refused' in answer && !(write.isRecreated && answer.refused.reason === 'AlreadyExists'))
        return judge(result, answer.refused, upTo(index), deploy);
      const path = write.manifest.type.kind === 'Service' ? portTakenAmong(upTo(index), write) : undefined;
      if (path !== undefined) return refusal([{ path, words: 'an earlier Service takes this node port' }]);
      const earlier = write.phase === 'object' ? all : upTo(index);
      const pods = await tryPods(deploy.api, {
        write,
        object: 'object' in answer ? answer.object : write.body,
        warnings: answer.warnings,
        earlier,
      });
      const deletion = write.isDeleted
        ? await tryDeletion(
            deploy.api,
            collection,
            storedOf(write) ?? write.body,
            upTo(write.isRecreated ? index : writes.length),
          )
        : { noted: [] };
      return {
        status: 'accepted',
        noted: [...deletion.noted, ...pods.noted],
        note: pods.note ?? deletion.note ?? unreadNote(write),
      };
    });
  };
}

async function judge(
  sent: Sent,
  refused: Refused,
  earlier: readonly PlannedWrite[],
  deploy: Deploy,
): Promise<Trial> {
  const { write, collection } = sent;
  const stored = storedOf(write);
  const attempt = { ...collection, refused, body: write.body };
  const reason = whyNotTried(refused);
  if (reason !== undefined) return untried(reason);
  if (userWithoutRight(refused) === undefined && holdsRoundedInteger(write.body))
    return untried('it holds an integer that fieldgate cannot send exactly');
  if (isStale(sent.answer)) return untried('the stored object keeps changing');
  if (write.phase === 'crds' && refused.reason === 'AlreadyExists') return { status: 'untried' };
  if ('unread' in write.stored && write.method === 'create' && refused.reason === 'AlreadyExists')
    return untried(`the stored object cannot be read: ${write.stored.unread}`);
  if (lacksNamespace(refused)) {
    const isReleases = deploy.release !== undefined && collection.namespace === deploy.namespace;
    if (
      isReleases ||
      write.phase === 'post-hook' ||
      cureAmong(earlier, attempt) ||
      (await write.mayBePrepared())
    )
      return untried('its namespace does not exist yet');
  }
  if (write.isRecreated && stored !== undefined && (isOverQuota(refused) || holdsAll(stored, attempt)))
    return untried('Helm deletes the old one first');
  const cure = cureAmong(earlier, attempt);
  if (cure !== undefined) return untried(dependenceOn(cure));
  if ((await write.mayBePrepared()) && (await mayBeCuredByHook(sent, refused, deploy)))
    return untried('a hook may prepare the way');
  return refusal(explain(refused, write.body, stored && [stored]), refused);
}

/** A hook may change the object's CRD, or delete the object so that the write becomes a create. */
async function mayBeCuredByHook(
  { write, collection }: Sent,
  refused: Refused,
  deploy: Deploy,
): Promise<boolean> {
  if (write.kind?.source !== 'builtin' && refused.code !== 403 && judgeOf(refused) === undefined) return true;
  if (storedOf(write) === undefined) return false;
  const create = { ...write, method: 'create' as const, body: write.manifest.object };
  const answer = await sendWrite(deploy.api, create, collection, deploy.applier);
  if (!('refused' in answer) || answer.refused.reason === 'AlreadyExists') return true;
  return holdsAll(storedOf(write), { ...collection, refused: answer.refused, body: create.body });
}

/** JavaScript rounds an integer above 2^53, and so takes the largest of 64 bits out of the server's range. */
function holdsRoundedInteger(value: Json | undefined): boolean {
  if (Array.isArray(value) || isObject(value)) return Object.values(value).some(holdsRoundedInteger);
  return typeof value === 'number' && Number.isInteger(value) && !Number.isSafeInteger(value);
}

const NAMELESS = 'Helm needs a name to apply or delete it, and generateName gives none';

function lacksName(write: PlannedWrite, { release }: Deploy): boolean {
  return release !== undefined && nameOf(write) === '' && (write.method === 'apply' || write.isDeleted);
}

const FOREIGN = 'the object exists and is not of this release; --take-ownership adopts it';

// Helm's own dry run says this too, but does not get that far on an install that needs its `crds/`.
function isForeign(write: PlannedWrite, { release, namespace }: Deploy): boolean {
  const stored = storedOf(write);
  if (!release?.mustOwn || write.phase !== 'object' || stored === undefined) return false;
  const owner = ['name', 'namespace'].map((key) =>
    stringAt(stored, 'metadata', 'annotations', `meta.helm.sh/release-${key}`),
  );
  return !isDeepStrictEqual(owner, [release.name, namespace]);
}

function changesNothing(result: Sent | Trial): boolean {
  if ('status' in result) return result.status === 'untried' && result.reason === undefined;
  const { write, answer } = result;
  const essence = ({ metadata, ...rest }: JsonObject = {}): unknown => [rest, valueAt(metadata, 'labels')];
  return 'object' in answer && isDeepStrictEqual(essence(answer.object), essence(storedOf(write)));
}

function identityOf(write: PlannedWrite): string {
  return JSON.stringify([groupKindOf(write.manifest.type), write.namespace, nameOf(write)]);
}

// Helm reads each object that it updates, and waits for each hook that it deletes.
function unreadNote({ stored }: PlannedWrite): string | undefined {
  return 'unread' in stored
    ? `the deploy may have to read it, which failed here: ${stored.unread}`
    : undefined;
}

function untried(reason: string): Trial {
  return { status: 'untried', reason };
}

function refusal(explanations: readonly Explanation[], refused?: Refused): Trial {
  return {
    status: 'refused',
    noted: explanations.map(toNoted),
    isConflict:
      refused !== undefined && causesOf(refused).some((cause) => conflictingManagerOf(cause) !== undefined),
    isForbidden: refused !== undefined && userWithoutRight(refused) !== undefined,
  };
}
