// Argo CD's controller and repo server, as processes. The controller listens on every address.
import { mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { once } from 'node:events';
import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { freePort, run, start, succeed, until } from '../../tools/cluster/processes.js';
import { findProgram } from '../../tools/cluster/programs.js';
import { crd, stream } from './samples.js';

const API_VERSION = 'argoproj.io/v1alpha1';
const inArgo = (name, labels = { 'app.kubernetes.io/part-of': 'argocd' }) => ({
  name,
  namespace: 'argocd',
  labels,
});

function definitionOf(kind) {
  const definition = crd({ v1alpha1: {} }, kind, { group: 'argoproj.io' });
  definition.metadata.name = `${definition.spec.names.plural}.argoproj.io`;
  definition.spec.versions[0].schema.openAPIV3Schema = {
    type: 'object',
    'x-kubernetes-preserve-unknown-fields': true,
  };
  return definition;
}

export async function startArgoCd(t, cluster) {
  if (
    Object.values(networkInterfaces())
      .flat()
      .some(({ internal }) => !internal)
  )
    throw new Error('Argo CD may run only where the network is loopback alone');
  const { clusters, users } = JSON.parse(readFileSync(cluster.kubeconfig, 'utf8'));
  const { server, 'certificate-authority': caFile } = clusters[0].cluster;
  const access = {
    bearerToken: users[0].user.token,
    tlsClientConfig: { caData: readFileSync(caFile, 'base64') },
  };
  await cluster.namespace('argocd');
  await Promise.all(['Application', 'AppProject'].map((kind) => cluster.define(definitionOf(kind))));
  const items = [
    { apiVersion: 'v1', kind: 'ConfigMap', metadata: inArgo('argocd-cm') },
    {
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: inArgo('argocd-secret'),
      stringData: { 'server.secretkey': 'key' },
    },
    {
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: inArgo('local', { 'argocd.argoproj.io/secret-type': 'cluster' }),
      stringData: { name: 'local', server, config: JSON.stringify(access) },
    },
    {
      apiVersion: API_VERSION,
      kind: 'AppProject',
      metadata: inArgo('default'),
      spec: { sourceRepos: ['*'], destinations: [{ server, namespace: '*' }] },
    },
  ];
  await succeed(cluster.send(['create'], { apiVersion: 'v1', kind: 'List', items }));

  const home = mkdtempSync(join(cluster.folder, 'argo-'));
  const env = { HOME: home, TMPDIR: home, ARGOCD_GPG_ENABLED: 'false', ARGOCD_PLUGINSOCKFILEPATH: home };
  const launch = async (program, name, args) => {
    const running = start(await findProgram(program), args, {
      cwd: home,
      env: { ...env, ARGOCD_BINARY_NAME: name },
    });
    t.teardown(() => running.stop('SIGKILL'));
    return running;
  };
  const [redisPort, repoPort] = [await freePort(), await freePort()];
  const redis = `--redis=127.0.0.1:${redisPort}`;
  await launch('redis-server', '', ['--bind', '127.0.0.1', '--port', String(redisPort), '--save', '']);
  await launch('argocd', 'argocd-repo-server', [
    redis,
    '--address=127.0.0.1',
    `--port=${repoPort}`,
    '--metrics-address=127.0.0.1',
    '--disable-tls',
  ]);
  for (const port of [redisPort, repoPort]) {
    await until(`port ${port}`, () => {
      const socket = connect(port, '127.0.0.1');
      return once(socket, 'connect').then(() => socket.destroy());
    });
  }
  const controller = await launch('argocd', 'argocd-application-controller', [
    redis,
    `--repo-server=127.0.0.1:${repoPort}`,
    '--repo-server-plaintext',
    `--kubeconfig=${cluster.kubeconfig}`,
    '--namespace=argocd',
  ]);

  /** An Application with a repository and a namespace of its own. */
  return async function application(name, { syncOptions = [], labels = {} } = {}) {
    const repository = mkdtempSync(join(cluster.folder, 'git-'));
    const identity = ['-c', 'user.name=test', '-c', 'user.email=test@example.com'];
    const git = (...args) => succeed(run('git', [...identity, ...args], { cwd: repository, env }));
    await git('init');
    const commit = async (...objects) => {
      writeFileSync(join(repository, 'objects.yaml'), stream(...objects));
      await git('add', '.');
      await git('commit', '--allow-empty', '--message=Deploy');
      return (await git('rev-parse', 'HEAD')).trim();
    };
    await commit();
    await cluster.namespace(name, labels);
    const applications = `/apis/${API_VERSION}/namespaces/argocd/applications`;
    const source = { repoURL: `file://${repository}`, path: '.', targetRevision: 'HEAD' };
    const spec = { project: 'default', source, destination: { server, namespace: name } };
    await cluster.api('POST', applications, {
      apiVersion: API_VERSION,
      kind: 'Application',
      metadata: inArgo(name),
      spec,
    });

    const sync = async (revision, more = {}) => {
      const patch = {
        operation: { sync: { revision, syncOptions, ...more } },
        status: { operationState: null },
      };
      await cluster.api('PATCH', `${applications}/${name}`, patch, 'application/merge-patch+json');
      const { phase, syncResult } = await until(`the sync of ${name}`, async () => {
        const { operation, status } = (await cluster.api('GET', `${applications}/${name}`)).json;
        return operation === undefined && status.operationState.finishedAt && status.operationState;
      }).catch((cause) => Promise.reject(new Error(controller.output.stderr.slice(-2000), { cause })));
      const results = (syncResult?.resources ?? []).map((each) => [
        each.kind,
        `${each.status}: ${each.message}`,
      ]);
      return { phase, ...Object.fromEntries(results) };
    };
    return { commit, sync };
  };
}
