import { setTimeout as sleep } from 'node:timers/promises';
import { startControlPlane } from '../../tools/cluster/control-plane.js';
import { registerWebhook, startServer } from '../../tools/cluster/fieldgate.js';
import { succeed, until } from '../../tools/cluster/processes.js';
import { writeChart } from '../../tools/releases.js';

/** A control plane for one test file, with the verbs of a user's story. */
export async function clusterFor(t, options?) {
  const cluster = await startControlPlane(undefined, [], options);
  t.teardown(() => cluster.stop());
  const send = (args, object) => cluster.kubectl([...args, '--filename=-'], JSON.stringify(object));
  return {
    ...cluster,
    send,
    chart: (files) => writeChart(cluster.folder, files),
    apply: (object, ...flags) => send(['apply', '--validate=false', ...flags], object),
    get: async (...args) => JSON.parse(await succeed(cluster.kubectl(['get', ...args, '--output=json']))),
    namespace: async (name, labels = {}) => {
      await succeed(send(['create'], { apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels } }));
      return `--namespace=${name}`;
    },
    /** Applies a CRD, and waits until the API server itself goes by it. */
    define: async (crd) => {
      await succeed(send(['apply', '--server-side', '--force-conflicts'], crd));
      await succeed(cluster.kubectl(['wait', '--for=condition=Established', `crd/${crd.metadata.name}`]));
      await until('the CRD to be in force', () => isInForce(cluster, crd));
    },
    /** The sum of the API server's own metric over the series whose labels match. */
    metric: async (name, labels = /./) =>
      (await cluster.api('GET', '/metrics')).text
        .split('\n')
        .filter((line) => line.startsWith(`${name}{`) && labels.test(line))
        .reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0),
    token: async (account, namespace) =>
      (await succeed(cluster.kubectl(['create', 'token', account, `--namespace=${namespace}`]))).trim(),
  };
}

// The handler of a custom kind changes a moment after its CRD, and so does its published schema.
async function isInForce(cluster, { spec: { group, names, versions } }) {
  const { name, schema } = versions.findLast(({ served }) => served);
  const { json } = await cluster.api('GET', `/openapi/v3/apis/${group}/${name}`);
  const published = Object.entries(json.components.schemas).find(([key]) =>
    key.endsWith(`.${name}.${names.kind}`),
  )[1];
  const fieldsOf = ({ properties }) =>
    Object.keys(properties?.spec?.properties ?? {})
      .sort()
      .join();
  return fieldsOf(published) === fieldsOf(schema.openAPIV3Schema);
}

/** Runs `fieldgate serve` with the administrator's kubeconfig, behind the chart's webhook entries. */
export async function protect(t, cluster, args = []) {
  const server = await startServer(cluster.folder, [`--kubeconfig=${cluster.kubeconfig}`, ...args]);
  t.teardown(() => server.stop());
  await registerWebhook(cluster, server);
  return server;
}

/** Repeats an attempt until `stop`, which gives how often each result came. */
export function steadily(attempt) {
  const results = {};
  let total = 0;
  let running = true;
  const loop = async () => {
    for (; running && total < 100_000; total++) {
      const result = await attempt().catch((error) => `failed: ${error.message}`);
      results[result] = (results[result] ?? 0) + 1;
      await sleep(10);
    }
  };
  const loops = Promise.all([loop(), loop()]);
  return {
    stop: async () => {
      const goal = total + 10;
      await until('further requests', () => total >= goal);
      running = false;
      await loops;
      return results;
    },
  };
}
