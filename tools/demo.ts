// `npm run demo`: real Helm against a real API server, first with the plugin, and then with the webhook.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { stringAt, stringsAt } from '../src/manifest/json.js';
import { startControlPlane, type ControlPlane } from './cluster/control-plane.js';
import { registerWebhook, startServer } from './cluster/fieldgate.js';
import { succeed, type Result } from './cluster/processes.js';
import { findProgram, MissingProgramError } from './cluster/programs.js';
import { recordOf, releaseOf, reviewOf, writeChart } from './releases.js';

const service = (field: string): string => `apiVersion: v1
kind: Service
metadata:
  name: shop-web
spec:
  type: LoadBalancer
  ${field}: 192.0.2.1
  ports: [{ port: 80 }]
`;

const STEPS = [
  { story: 'A chart with a misspelt field is denied', field: 'loadBalancerIp', mode: 'deny', passes: false },
  {
    story: 'In audit mode it installs, with a warning',
    field: 'loadBalancerIp',
    mode: 'audit',
    passes: true,
  },
  { story: 'Once it is mended, it passes', field: 'loadBalancerIP', mode: 'deny', passes: true },
];

type Step = (typeof STEPS)[number];

async function tell(attempt: (step: Step) => Promise<boolean>): Promise<void> {
  for (const [index, step] of STEPS.entries()) {
    console.log(`\n${index + 1}. ${step.story}.\n`);
    if ((await attempt(step)) !== step.passes) throw new Error(`step ${index + 1} did not go as it should`);
  }
}

function show(command: string, { stdout, stderr, code }: Result): boolean {
  console.log(`$ ${command}\n${stderr}${stdout}`.trimEnd());
  return code === 0;
}

async function showPlugin(cluster: ControlPlane): Promise<void> {
  console.log(
    '\nThe Helm plugin needs nothing in the cluster. Another Service there holds the node port 30080.\n',
  );
  await succeed(cluster.helm(['plugin', 'install', join(import.meta.dirname, '..')]));
  await succeed(cluster.kubectl(['create', 'service', 'nodeport', 'older', '--tcp=80', '--node-port=30080']));
  const chart = writeChart(cluster.folder, {
    'templates/service.yaml': service('loadBalancerIp').replace('port: 80', 'port: 80, nodePort: 30080'),
  });
  const { code, stdout } = await cluster.helm(['fieldgate', 'upgrade', '--install', 'shop', chart]);
  console.log(`$ helm fieldgate upgrade --install shop ./web\n${stdout.replaceAll(chart, 'web')}`);
  if (code !== 1) throw new Error('the plugin did not find the errors');
}

async function withCluster(): Promise<void> {
  await findProgram('helm');
  console.log('Starting etcd and kube-apiserver on 127.0.0.1');
  const cluster = await startControlPlane();
  await showPlugin(cluster);
  console.log('The webhook guards every deploy, whoever runs it. Starting it.');
  const server = await startServer(cluster.folder, [`--kubeconfig=${cluster.kubeconfig}`]);
  await registerWebhook(cluster, server);
  await tell(async ({ field, mode }) => {
    const label = ['label', 'namespace', 'default', `fieldgate/mode=${mode}`, '--overwrite'];
    show(`kubectl ${label.join(' ')}`, await cluster.kubectl(label));
    const chart = writeChart(cluster.folder, { 'templates/service.yaml': service(field) });
    return show(
      'helm upgrade --install shop ./web',
      await cluster.helm(['upgrade', '--install', 'shop', chart]),
    );
  });
  await server.stop();
  await cluster.stop();
}

async function withoutCluster(): Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), 'fieldgate-'));
  process.once('exit', () => rmSync(folder, { recursive: true }));
  await tell(async ({ field, mode }) => {
    const server = await startServer(folder, ['--offline', `--mode=${mode}`]);
    const manifest = `---\n# Source: web/templates/service.yaml\n${service(field)}`;
    const response = await server.review(reviewOf(recordOf(releaseOf(manifest))));
    await server.stop();
    for (const warning of stringsAt(response, 'warnings')) console.log(`Warning: ${warning}`);
    console.log(
      response.allowed === true ? 'Allowed' : `Denied: ${stringAt(response, 'status', 'message') ?? ''}`,
    );
    return response.allowed === true;
  });
}

// Exiting, unlike dying of a signal, ends the servers and removes their files.
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => process.exit(130));

try {
  await withCluster();
} catch (error) {
  if (!(error instanceof MissingProgramError)) throw error;
  console.log(
    `No real cluster: ${error.message}.\nSending the same releases to "fieldgate serve --offline" instead.`,
  );
  await withoutCluster();
}
