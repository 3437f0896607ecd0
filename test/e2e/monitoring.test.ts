import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { CHART, tryFlawedObject } from '../../tools/cluster/fieldgate.js';
import { freePort, run, start, until } from '../../tools/cluster/processes.js';
import { clusterFor, protect, steadily } from '../support/cluster.js';
import { needsCluster, needsOnPath } from '../support/needs.js';

const ALERTS = join(CHART, 'monitoring/alerts.yaml');

t.test('the alerts fire when they should', needsOnPath('promtool'), async (t) => {
  t.match(await run('promtool', ['test', 'rules', 'test/e2e/alerts.yaml']), { code: 0, stdout: 'SUCCESS' });
});

t.test('a real Prometheus', { ...(await needsCluster()), ...needsOnPath('prometheus') }, async (t) => {
  const cluster = await clusterFor(t);
  const [metricsPort, port] = [await freePort(), await freePort()];
  const server = await protect(t, cluster, [`--metrics-port=${metricsPort}`]);
  const { users, clusters } = JSON.parse(readFileSync(cluster.kubeconfig, 'utf8'));
  const job = (name, target, more) => ({
    job_name: name,
    static_configs: [{ targets: [`127.0.0.1:${target}`] }],
    ...more,
  });
  const configuration = {
    global: { scrape_interval: '1s', evaluation_interval: '1s' },
    rule_files: [ALERTS],
    scrape_configs: [
      job('fieldgate', metricsPort),
      job('apiserver', cluster.port, {
        scheme: 'https',
        bearer_token: users[0].user.token,
        tls_config: { ca_file: clusters[0].cluster['certificate-authority'] },
      }),
    ],
  };
  writeFileSync(join(cluster.folder, 'prometheus.yml'), JSON.stringify(configuration));
  const args = [
    '--config.file=prometheus.yml',
    '--storage.tsdb.path=tsdb',
    `--web.listen-address=127.0.0.1:${port}`,
  ];
  const prometheus = start('prometheus', args, { cwd: cluster.folder });
  t.teardown(() => prometheus.stop());
  const dataFor = (query) =>
    until(query, async () => {
      const response = await fetch(`http://127.0.0.1:${port}/api/v1/query?${new URLSearchParams({ query })}`);
      return (await response.json()).data.result.some(({ value }) => value[1] !== 'NaN');
    });

  const requests = steadily(() => tryFlawedObject(cluster));
  await cluster.apply({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'event' }, dta: {} });
  for (const { title, targets } of JSON.parse(readFileSync(join(CHART, 'monitoring/dashboard.json'), 'utf8'))
    .panels) {
    t.ok(
      await dataFor(targets[0].expr.replaceAll('$__rate_interval', '1m')),
      `the panel "${title}" has data`,
    );
  }
  await server.stop();
  t.ok(
    await dataFor('ALERTS{alertname="FieldgateFailingOpen",alertstate="firing"}'),
    'an outage raises the alert',
  );
  await requests.stop();
});
