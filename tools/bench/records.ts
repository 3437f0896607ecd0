// Verdicts on releases as real Helm records them, with their charts' templates and values.
import { gunzipSync } from 'node:zlib';
import Fastify from 'fastify';
import type { Release } from '../../src/helm/release.js';
import { readDocuments } from '../../src/manifest/documents.js';
import { stringAt, valueAt, type JsonObject } from '../../src/manifest/json.js';
import { createAuthority, createServingPair } from '../../src/tls/certificates.js';
import type { ControlPlane } from '../cluster/control-plane.js';
import { memoryMib, registerWebhook, removeWebhook } from '../cluster/fieldgate.js';
import { recordOf } from '../releases.js';
import { benchPath } from './inputs.js';
import { asFast, expect, figure, race, row, time } from './measure.js';
import { startLive } from './webhook.js';
import { collections } from './workloads.js';

const ROUNDS = 5;
const BURST = 100;
const FLAWED_EVERY = 5;
const AS_THE_CHART = '?timeout=15s';

interface Recorded {
  manifest: string;
  /** The API server's review of the record, with another manifest in it. */
  reviewWith: (manifest: string) => string;
}

/** Lets Helm try an install behind a webhook that keeps the review and denies it, so that nothing is applied. */
async function record(cluster: ControlPlane, chart: string): Promise<Recorded> {
  const authority = await createAuthority();
  const relay = Fastify({ https: await createServingPair(authority, ['127.0.0.1']), bodyLimit: 2 ** 24 });
  let request: JsonObject = {};
  relay.post<{ Body: { request: JsonObject } }>('/validate', ({ body }) => {
    if (stringAt(body.request, 'kind', 'kind') === 'Secret') request = body.request;
    const response = {
      uid: body.request.uid,
      allowed: false,
      status: { code: 403, message: 'undeclared field' },
    };
    return { ...body, request: undefined, response };
  });
  await registerWebhook(cluster, {
    ca: authority.cert,
    url: await relay.listen({ host: '127.0.0.1', port: 0 }),
  });
  // The cluster has the corpus's CRDs, which a chart may hold too.
  const { stderr } = await cluster.helm([
    'install',
    'bench',
    benchPath('charts', chart),
    '--take-ownership',
    '--skip-crds',
  ]);
  await removeWebhook(cluster);
  await relay.close();

  const data = stringAt(request, 'object', 'data', 'release') ?? '';
  expect(data !== '', `the record of ${chart}: ${stderr}`);
  const release = JSON.parse(gunzipSync(Buffer.from(atob(data), 'base64')).toString()) as Release;
  return {
    manifest: release.manifest ?? '',
    reviewWith: (manifest) => {
      const object = { ...(request.object as JsonObject), data: recordOf({ ...release, manifest }).data };
      return JSON.stringify({
        apiVersion: 'admission.k8s.io/v1',
        kind: 'AdmissionReview',
        request: { ...request, object },
      });
    },
  };
}

/** The same objects, each in a text that the server has not seen. */
function unseen(manifest: string, index: number): string {
  return manifest.replaceAll('\nkind: ', `\n# ${index}\nkind: `);
}

export async function benchVerdict(cluster: ControlPlane): Promise<void> {
  const collectionOf = await collections(cluster);
  const server = await startLive(cluster);
  for (const chart of ['kube-prometheus-stack', 'argo-cd']) {
    const { manifest, reviewWith } = await record(cluster, chart);
    const writes = [...readDocuments(manifest)]
      .filter((document) => document.status === 'manifest')
      .map(({ object, type }) => {
        const { path, namespace } = collectionOf(type);
        return {
          path: `${path}/${stringAt(object, 'metadata', 'name') ?? ''}`,
          body: JSON.stringify({ ...object, metadata: { ...(object.metadata as JsonObject), namespace } }),
        };
      });
    const dryRuns = async (): Promise<void> => {
      for (const { path, body } of writes) {
        const query = 'dryRun=All&fieldValidation=Strict&fieldManager=bench&force=true';
        const { status } = await cluster.api(
          'PATCH',
          `${path}?${query}`,
          body,
          'application/apply-patch+yaml',
        );
        expect(status < 300, `the dry run of ${path}`);
      }
    };
    const verdict = async (review: string | undefined): Promise<void> => {
      const { text } = await server.post(review, AS_THE_CHART);
      expect(text.endsWith('"allowed":true}}'), `the verdict on ${chart}: ${text}`);
    };
    const same = reviewWith(manifest);
    const others = Array.from({ length: ROUNDS + 1 }, (_, index) => reviewWith(unseen(manifest, index)));
    const [cold = 0, warm = 0, theirs = 0] = await race(
      ROUNDS,
      () => verdict(others.pop()),
      () => verdict(same),
      dryRuns,
    );
    const work = `The verdict on ${chart}, beside ${writes.length} strict dry runs`;
    row(work, ...asFast(cold, theirs));
    row('The same, on a text that it has seen', ...asFast(warm, theirs));
  }
  await server.stop();
}

export async function benchBurst(cluster: ControlPlane): Promise<void> {
  const { manifest, reviewWith } = await record(cluster, 'argo-cd');
  const variants: [string, (index: number) => string][] = [
    ['with the same CRDs', (index) => manifest.replaceAll('bench-', `bench${index}-`)],
    ['no two texts alike', (index) => unseen(manifest, index)],
  ];
  for (const [name, textOf] of variants) {
    const isFlawed = (index: number): boolean => index % FLAWED_EVERY === 0;
    const reviewAt = (index: number): string =>
      reviewWith(isFlawed(index) ? textOf(index).replace('\n  replicas:', '\n  replcas:') : textOf(index));
    const reviews = Array.from({ length: BURST }, (_, index) => reviewAt(index));
    const server = await startLive(cluster);
    const alone = async (index: number): Promise<string> =>
      (await server.post(reviewAt(index), '?timeout=30s')).text;
    expect((await alone(BURST)).includes('"allowed":false'), 'a flawed release alone');
    expect((await alone(BURST + 1)).endsWith('"allowed":true}}'), 'a sound release alone');
    const counts = { denied: 0, unchecked: 0 };
    const post = async (review: string, index: number): Promise<void> => {
      const { json, text } = await server.post(review, AS_THE_CHART);
      const isDenied = valueAt(json, 'response', 'allowed') === false;
      expect(!isDenied || (isFlawed(index) && text.includes('replcas')), `a denial: ${text}`);
      if (isDenied) counts.denied++;
      else if (isFlawed(index) || valueAt(json, 'response', 'warnings') !== undefined) counts.unchecked++;
    };
    const ms = await time(() => Promise.all(reviews.map(post)));
    row(
      `${BURST} argo-cd releases at once from one namespace, ${name}`,
      `${counts.denied} of ${BURST / FLAWED_EVERY} flawed ones denied, ${counts.unchecked} of all unchecked`,
      `${figure(ms)} ms`,
      `peak ${figure(memoryMib(server, 'VmHWM'))} MiB`,
    );
    await server.stop();
  }
}
