// Helm deletes too: a hook before or after it runs, and an object that the chart no longer has.
import pLimit from 'p-limit';
import type { Api } from '../client/api.js';
import { isObject, stringAt, type JsonObject } from '../manifest/json.js';
import type { Manifest } from '../manifest/manifest.js';
import type { PlannedWrite } from '../pipeline/deployer.js';
import { identityOf } from '../pipeline/sequence.js';
import type { Subject } from '../pipeline/verdict.js';
import { cureAmong, dependenceOn, nameOf, runsProgram } from './earlier-writes.js';
import { explain, toNoted, type SideTrial } from './explain.js';
import { collectionFinder, CONCURRENT_REQUESTS, objectPath, type Collection } from './requests.js';
import { sendDryRun, whyNotTried } from './send.js';

const PASSED: SideTrial = { noted: [] };

/** `earlier` are the writes that may have taken place by then. */
export async function tryDeletion(
  api: Api,
  collection: Collection,
  object: JsonObject,
  earlier: readonly PlannedWrite[],
): Promise<SideTrial> {
  const answer = await sendDryRun(api, objectPath(collection, object), { method: 'DELETE' });
  if (!('refused' in answer) || answer.refused.code === 404) return PASSED;
  const { refused } = answer;
  const cure = cureAmong(earlier, { ...collection, refused, body: object });
  const reason = whyNotTried(refused) ?? (cure && dependenceOn(cure));
  if (reason !== undefined) return untried(reason);
  const noted = explain(refused, object).map(({ words }) =>
    toNoted({ path: [], words: `Helm will delete it, and ${words}` }),
  );
  return { noted };
}

/** The objects of `previous` that no write of the upgrade names, each with what became of its deletion. */
export function tryRemovals(
  api: Api,
  namespace: string,
  previous: readonly Manifest[],
  writes: readonly PlannedWrite[],
): Promise<(SideTrial & { subject: Subject })[]> {
  const namespaceOf = ({ object }: Manifest): string =>
    stringAt(object, 'metadata', 'namespace') ?? namespace;
  const identify = (manifest: Manifest): string =>
    identityOf({ type: manifest.type, name: nameOf({ body: manifest.object }) }, namespaceOf(manifest));
  const kept = new Set(writes.map(({ manifest }) => identify(manifest)));
  const removed = previous.filter((manifest) => !kept.has(identify(manifest)));
  const before = writes.filter(({ phase }) => phase !== 'post-hook');
  const removesJudge = removed.some(({ type }) => type.group === 'admissionregistration.k8s.io');
  const collectionOf = collectionFinder(api, namespace);

  const tryRemoval = async (manifest: Manifest): Promise<SideTrial> => {
    const collection = await collectionOf(manifest);
    // Helm passes over an object that it cannot read, and goes by the stored object's own policy.
    const stored =
      collection && (await api.find(objectPath(collection, manifest.object)).catch(() => undefined));
    if (collection === undefined || !isObject(stored)) return PASSED;
    if (stringAt(stored, 'metadata', 'annotations', 'helm.sh/resource-policy') === 'keep') return PASSED;
    const tried = await tryDeletion(api, collection, stored, before);
    if (tried.noted.length === 0) return tried;
    if (before.some(runsProgram)) return untried('a hook may prepare the way');
    return removesJudge ? untried('a policy or webhook is deleted too') : tried;
  };
  return pLimit(CONCURRENT_REQUESTS).map(removed, async (manifest) => ({
    ...(await tryRemoval(manifest)),
    subject: {
      apiVersion: manifest.apiVersion,
      kind: manifest.type.kind,
      name: nameOf({ body: manifest.object }),
      namespace: namespaceOf(manifest),
    },
  }));
}

function untried(reason: string): SideTrial {
  return { noted: [], note: `its deletion was not tried, since ${reason}` };
}
