import { setTimeout as sleep } from 'node:timers/promises';
import { stringAt, type JsonObject } from '../../src/manifest/json.js';
import { MIB } from '../../src/manifest/limits.js';
import { BAD_RECORDS } from '../bad-records.js';
import { startControlPlane, type ControlPlane } from '../cluster/control-plane.js';
import { memoryMib } from '../cluster/fieldgate.js';
import { corpusFiles, installCrds, manifestsIn } from '../corpus.js';
import { reviewOf } from '../releases.js';
import { expect, figure, loadWith, race, row, time } from './measure.js';
import { startLive } from './webhook.js';
import { deploymentCreates, releaseReview, rendered, withLastApplied } from './workloads.js';

export async function benchBadRecords(cluster: ControlPlane): Promise<void> {
  const server = await startLive(cluster);
  for (const [name, [make, answer]] of Object.entries(BAD_RECORDS)) {
    const post = (body: string) => async (): Promise<void> =>
      expect((await server.post(body, '?timeout=30s')).text.includes(answer), name);
    const flood = async (namespace: (index: number) => string): Promise<string> => {
      const posts = Array.from({ length: 20 }, (_, index) =>
        post(JSON.stringify(reviewOf(make(namespace(index)), { dryRun: true }))),
      );
      return figure(await time(() => Promise.all(posts.map((send) => send()))));
    };
    const [alone] = await race(3, post(JSON.stringify(reviewOf(make('default'), { dryRun: true }))));
    row(
      name,
      `${figure(alone)} ms`,
      `${await flood(() => 'default')} ms`,
      `${await flood((index) => `tenant-${index}`)} ms`,
    );
  }
  row('Resident memory at its peak', `${figure(memoryMib(server, 'VmHWM'))} MiB`);
  await server.stop();
}

/** The usual size, and ten times that. */
export async function benchScale(): Promise<void> {
  const cluster = await startControlPlane();
  // The corpus's smaller CRDs, under new groups: 2,000 of the largest would not fit a local API server.
  const models = manifestsIn(corpusFiles('crds'))
    .map(({ object }) => object)
    .filter((crd) => JSON.stringify(crd).length < 30_000);
  const chart = rendered('prometheus');
  for (const [from, to] of [
    [0, 1],
    [1, 10],
  ] as const) {
    const range = (unit: number): number[] =>
      Array.from({ length: (to - from) * unit }, (_, index) => from * unit + index);
    await installCrds(
      cluster,
      range(200).map((index) =>
        regrouped(models[index % models.length] as JsonObject, `g${index}.example.com`),
      ),
    );
    for (const index of range(1000)) {
      await cluster.api('POST', '/api/v1/namespaces', {
        metadata: { name: `team-${index}`, labels: { 'fieldgate/mode': 'deny' } },
      });
    }
    // The API server is busy with its OpenAPI documents for a while.
    await sleep(to * 5000);
    const server = await startLive(cluster);
    row(
      `Start to ready, ${figure(to * 200)} CRDs and ${figure(to * 1000)} namespaces`,
      `${figure(server.readyMs)} ms`,
      `${figure(memoryMib(server))} MiB`,
    );
    const copies = Array.from({ length: Math.round((to * MIB) / chart.length) }, (_, index) =>
      chart.replaceAll('demo-', `demo${index}-`),
    );
    const release = releaseReview(copies.join(''));
    const [ms] = await race(5, async () =>
      expect((await server.post(release)).text.endsWith('"allowed":true}}'), 'the release'),
    );
    row(
      `The verdict on a manifest of ${to} MB`,
      `${figure(ms)} ms`,
      `${figure(memoryMib(server, 'VmHWM'))} MiB`,
    );
    await server.stop();
  }
  await cluster.stop();
}

function regrouped(crd: JsonObject, group: string): JsonObject {
  const name = `${stringAt(crd, 'spec', 'names', 'plural') ?? ''}.${group}`;
  return { ...crd, metadata: { name }, spec: { ...(crd.spec as JsonObject), group } };
}

/** Memory over millions of reviews, while the CRD of some of them keeps changing. */
export async function benchSoak(cluster: ControlPlane): Promise<void> {
  const monitors = manifestsIn(corpusFiles('rendered')).filter(({ type }) => type.kind === 'ServiceMonitor');
  const reviews = [
    ...(await deploymentCreates(cluster)),
    ...monitors.map(({ object }, index) =>
      JSON.stringify(reviewOf(withLastApplied(object, `monitor-${index}`))),
    ),
    releaseReview(rendered('kube-state-metrics--03-servicemonitor')),
  ];
  const load = loadWith(cluster.folder, reviews);
  const server = await startLive(cluster);
  const crd = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions/servicemonitors.monitoring.coreos.com';
  const samples: string[] = [];
  let [total, changes] = [0, 0];
  while (total < 3_000_000) {
    const loading = load(10, `${server.url}/validate`);
    for (const end = performance.now() + 10_000; performance.now() < end;) {
      await sleep(250);
      const path = '/spec/versions/0/schema/openAPIV3Schema/properties/changing';
      const patch = [{ op: 'add', path, value: { type: 'string', maxLength: ++changes } }];
      expect(
        (await cluster.api('PATCH', crd, patch, 'application/json-patch+json')).status === 200,
        'changing the CRD',
      );
    }
    total += (await loading).requests;
    samples.push(figure(memoryMib(server)));
  }
  row(
    `Resident memory every 10 s over ${figure(total)} reviews and ${changes} changes of a CRD`,
    `${samples.join(', ')} MiB`,
  );
  await server.stop();
}
