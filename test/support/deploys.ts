import { CHART, tryFlawedObject } from '../../tools/cluster/fieldgate.js';
import { succeed, until } from '../../tools/cluster/processes.js';
import { runDeployment } from './node.js';
import { stream } from './samples.js';

export const HELMS = ['3.19', '4.2'];

/** Installs the chart and runs its replicas, which then have the chart's own rights. */
export async function installChart(t, cluster, ...flags) {
  await succeed(
    cluster.helm(['install', 'fieldgate', CHART, await cluster.namespace('fieldgate'), ...flags]),
  );
  const replicas = await runDeployment(t, cluster);
  await until('a denial', async () => (await tryFlawedObject(cluster)) === 'denied');
  return replicas;
}

/** One release in a namespace of its own. `{{ .Release.Namespace }}` keeps cluster-scoped names apart. */
export async function releaseIn(cluster, namespace, version) {
  await cluster.api('POST', '/api/v1/namespaces', { metadata: { name: namespace } });
  const here = `--namespace=${namespace}`;
  const patch = async (path, body, type = 'merge') => {
    const { status, text } = await cluster.api(
      'PATCH',
      path.replace('NS', namespace),
      body,
      `application/${type}-patch+json`,
    );
    if (status !== 200) throw new Error(text);
  };
  const helm = (documents, { files = {}, flags = [], version: program = version } = {}) => {
    const chart = cluster.chart({ 'templates/all.yaml': stream(...documents), ...files });
    return cluster.helm(['upgrade', '--install', 'shop', chart, here, '--timeout=20s', ...flags], program);
  };
  const records = async () =>
    (await cluster.api('GET', `/api/v1/namespaces/${namespace}/secrets?labelSelector=owner%3Dhelm`)).json
      .items.length;
  const setMode = (mode) =>
    patch('/api/v1/namespaces/NS', { metadata: { labels: { 'fieldgate/mode': mode } } });

  // Each replica learns of the label by itself.
  const awaitMode = async () => {
    let inARow = 0;
    await until(
      'deny mode',
      async () => (inARow = (await tryFlawedObject(cluster, namespace)) === 'denied' ? inARow + 1 : 0) >= 10,
    );
  };
  /** What became of a deploy, and each thing that fieldgate said. Where it denies, Helm with fieldgate off is the oracle. */
  const deploy = async (documents, options?) => {
    const before = await records();
    const { code, stderr } = await helm(documents, options);
    const said = stderr
      .split('\n')
      .filter((line) => /^ {4}\S|fieldgate: /.test(line))
      .map((line) => line.replaceAll('\\"', '"'));
    if (code === 0) return { outcome: 'passes', said };
    const hasRecord = (await records()) > before;
    if (!stderr.includes('fieldgate.dev" denied'))
      return { outcome: hasRecord ? 'missed' : 'stopped by Helm', said };
    if (hasRecord) return { outcome: `denied too late: ${stderr}`, said };
    await setMode('off');
    return {
      outcome: (await helm(documents, options)).code === 0 ? `denied falsely: ${stderr}` : 'denied',
      said,
    };
  };
  const outcomeOf = async (documents, options?) => (await deploy(documents, options)).outcome;
  return { namespace, version, here, patch, helm, setMode, awaitMode, deploy, outcomeOf };
}

export async function inParallel(items, action, width = 3) {
  const [queue, results] = [[...items.entries()].values(), []];
  const work = async () => {
    for (const [index, item] of queue) results[index] = await action(item, index);
  };
  await Promise.all(Array.from({ length: width }, work));
  return results;
}
