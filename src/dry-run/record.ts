// What Helm writes before any object of the chart: the namespace, if asked to, and the release's record.
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import type { Api, Call } from '../client/api.js';
import { RECORD_TYPE } from '../helm/stored-record.js';
import type { JsonObject } from '../manifest/json.js';
import type { Noted } from '../pipeline/read.js';
import { explain, toNoted } from './explain.js';
import type { PendingRelease } from './pending-release.js';
import { isOverQuota, judgeOf, lacksNamespace, sendDryRun, whyNotTried, type Refused } from './send.js';

const NAMESPACES = '/api/v1/namespaces';
const APPLY = {
  method: 'PATCH',
  contentType: 'application/apply-patch+yaml',
  query: { fieldManager: 'helm' },
};

export interface RecordOptions {
  createsNamespace: boolean;
  /** As `HELM_DRIVER` gives it. */
  driver: string;
}

/** `isByFieldgate` is a denial by fieldgate's own webhook, which mostly repeats the report. */
export type RecordRefusal = Noted & { isByFieldgate: boolean };

export async function tryRecord(
  api: Api,
  pending: PendingRelease,
  { createsNamespace, driver }: RecordOptions,
): Promise<RecordRefusal[]> {
  const { release, operation, crds } = pending;
  const { namespace = 'default' } = release;
  const makesNamespace = createsNamespace && operation === 'install';
  const send = async (
    what: string,
    path: string,
    call: Call & { body: JsonObject },
  ): Promise<RecordRefusal[]> => {
    const answer = await sendDryRun(api, path, call);
    if (!('refused' in answer) || isHarmless(answer.refused)) return [];
    const { refused } = answer;
    const isByFieldgate = judgeOf(refused)?.name.endsWith('fieldgate.dev') ?? false;
    const explanations = lacksNamespace(refused)
      ? [{ words: `the namespace ${namespace} does not exist; --create-namespace makes it` }]
      : explain(refused, call.body, [{ values: release.config }]);
    return explanations.map(({ words }) => ({
      ...toNoted({ path: [], words: `${what}: ${words}` }),
      isByFieldgate,
    }));
  };
  const isHarmless = (refused: Refused): boolean =>
    refused.reason === 'AlreadyExists' ||
    whyNotTried(refused) !== undefined ||
    (lacksNamespace(refused) && (makesNamespace || /^kind: Namespace$/m.test(crds))) ||
    // An upgrade first deletes the records that are beyond --history-max.
    (isOverQuota(refused) && operation === 'upgrade');

  const metadata = { name: namespace, labels: { name: namespace } };
  const body = { apiVersion: 'v1', kind: 'Namespace', metadata };
  const here = `${NAMESPACES}/${encodeURIComponent(namespace)}`;
  // An apply of a namespace that exists needs another right than a create.
  const [path, call] = release.apply_method === 'ssa' ? [here, APPLY] : [NAMESPACES, { method: 'POST' }];
  const record = await recordOf(pending, driver);
  const refusals = await Promise.all([
    makesNamespace ? send('--create-namespace', path, { ...call, body }) : [],
    record === undefined
      ? []
      : send("the release's record", `${here}/${record.plural}`, { method: 'POST', body: record.body }),
  ]);
  return refusals.flat();
}

/** Nothing for a driver that keeps its records outside the cluster. */
async function recordOf(
  { release }: PendingRelease,
  driver: string,
): Promise<{ plural: string; body: JsonObject } | undefined> {
  const { name, version = 1, info } = release;
  const encoded = (await promisify(gzip)(JSON.stringify(release), { level: 9 })).toString('base64');
  const common = {
    apiVersion: 'v1',
    metadata: {
      name: `sh.helm.release.v1.${name}.v${version}`,
      labels: { owner: 'helm', name, status: info.status, version: String(version) },
    },
  };
  if (/^configmaps?$/.test(driver))
    return { plural: 'configmaps', body: { ...common, kind: 'ConfigMap', data: { release: encoded } } };
  if (!/^(secrets?)?$/.test(driver)) return undefined;
  const data = { release: Buffer.from(encoded).toString('base64') };
  return { plural: 'secrets', body: { ...common, kind: 'Secret', type: RECORD_TYPE, data } };
}
