import { setTimeout as sleep } from 'node:timers/promises';
import { LAST_APPLIED } from '../manifest/annotations.js';
import { ApiError, type Api } from '../client/api.js';
import { stringAt } from '../manifest/json.js';
import { collectionPath } from '../client/discovery.js';
import { inert } from '../report/inert.js';
import { openCluster } from './open-cluster.js';

export interface ProbeOptions {
  namespace: string;
  kubeconfig?: string;
  context?: string;
}

const FIELD = 'fieldgateProbe';
// A webhook, a role or a namespace label that was just made takes a moment to count.
const ATTEMPTS = 10;
const PAUSE_MS = 500;

/** Goes through the API server, so it proves the webhook configuration, the certificate and the network too. */
export async function probe(options: ProbeOptions): Promise<number> {
  const { namespace } = options;
  const api = openCluster(options);
  let failure: string | undefined;
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const sound = await refusalOf(api, namespace, {});
    const flawed = await refusalOf(api, namespace, { [FIELD]: true });
    if (sound === undefined && flawed?.includes(`${FIELD}: undeclared field`)) {
      process.stdout.write('fieldgate allowed a sound ConfigMap, and denied one with an undeclared field\n');
      return 0;
    }
    failure = sound ?? flawed ?? 'a ConfigMap with an undeclared field was allowed';
    await sleep(PAUSE_MS);
  }
  process.stderr.write(
    `fieldgate is not protecting namespace ${inert(namespace)}: ${inert(failure ?? '')}\n`,
  );
  return 1;
}

async function refusalOf(api: Api, namespace: string, extra: object): Promise<string | undefined> {
  const written = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'fieldgate-probe' } };
  const annotations = { [LAST_APPLIED]: JSON.stringify({ ...written, ...extra }) };
  const body = { ...written, metadata: { ...written.metadata, annotations } };
  const path = collectionPath({ group: '', version: 'v1', plural: 'configmaps' }, namespace);
  try {
    await api.call(path, { method: 'POST', query: { dryRun: 'All' }, body });
    return undefined;
  } catch (error) {
    if (!(error instanceof ApiError) || error.status === 0) throw error;
    return stringAt(error.answer, 'message') ?? error.message;
  }
}
