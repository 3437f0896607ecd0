import { setTimeout as sleep } from 'node:timers/promises';
import { succeed } from '../../tools/cluster/processes.js';
import { clusterFor } from './cluster.js';

/** A control plane that admits pods as a real cluster does, with this checkout as a Helm plugin. */
export async function clusterWithPlugin(t, beforeJob = async () => undefined) {
  const cluster = await clusterFor(t, { admitsServiceAccounts: true, audits: true });
  // Teardowns run last to first, so this one ends before the cluster does.
  t.teardown(runJobs(cluster, beforeJob));
  await succeed(cluster.helm(['plugin', 'install', process.cwd()]));
  // The plugin and the Helm that it runs go by an account of their own, so that the audit log tells them apart.
  await succeed(cluster.kubectl(['create', 'serviceaccount', 'plugin', '--namespace=kube-system']));
  const binding = ['plugin', '--clusterrole=cluster-admin', '--serviceaccount=kube-system:plugin'];
  await succeed(cluster.kubectl(['create', 'clusterrolebinding', ...binding]));
  const kubeconfig = cluster.writeKubeconfig(await cluster.token('plugin', 'kube-system'));
  const plugin = (args, version?) =>
    cluster.helm(['fieldgate', ...args, `--kubeconfig=${kubeconfig}`], version);
  return {
    ...cluster,
    plugin,
    pluginKubeconfig: kubeconfig,
    /** Asserts that the plugin's account has sent writes, and only as dry runs. Gives their verbs. */
    audit: (t) => {
      const writes = cluster.auditedWrites().filter(({ user }) => user.username.endsWith(':plugin'));
      const stored = writes.filter(({ requestURI }) => !requestURI.includes('dryRun=All'));
      t.ok(writes.length > 0, `the audit log has ${writes.length} writes of the plugin`);
      t.strictSame(stored, [], 'each was a dry run');
      return [...new Set(writes.map(({ verb }) => verb))].sort();
    },
    /** With the account that a controller would add. */
    namespace: async (name, labels = {}) => {
      await cluster.api('POST', '/api/v1/namespaces', { metadata: { name, labels } });
      await cluster.api('POST', `/api/v1/namespaces/${name}/serviceaccounts`, {
        metadata: { name: 'default' },
      });
      return `--namespace=${name}`;
    },
    /** The same cluster, where each Helm command goes to the plugin and gives a report, by default in JSON. */
    throughPlugin: {
      ...cluster,
      helm: ([command, ...args], version) => plugin([command, '--output=json', ...args], version),
    },
  };
}

/** Stands in for the Job controller: a hook's Job completes if its pod is admitted, and otherwise fails. */
function runJobs(cluster, beforeJob) {
  let isRunning = true;
  const finish = async ({ metadata: { name, namespace }, spec: { template } }) => {
    const pod = { ...template, metadata: { ...template.metadata, name } };
    const isAdmitted =
      (await cluster.api('POST', `/api/v1/namespaces/${namespace}/pods?dryRun=All`, pod)).status < 300;
    await beforeJob(namespace);
    const now = new Date().toISOString().replace(/\.\d+/, '');
    const types = isAdmitted ? ['SuccessCriteriaMet', 'Complete'] : ['FailureTarget', 'Failed'];
    const conditions = types.map((type) => ({ type, status: 'True' }));
    const status = { startTime: now, conditions, ...(isAdmitted && { completionTime: now, succeeded: 1 }) };
    const path = `/apis/batch/v1/namespaces/${namespace}/jobs/${name}/status`;
    await cluster.api('PATCH', path, { status }, 'application/merge-patch+json');
  };
  const loop = (async () => {
    for (; isRunning; await sleep(200)) {
      const { items } = (await cluster.api('GET', '/apis/batch/v1/jobs')).json;
      for (const job of items)
        if (job.metadata.annotations?.['helm.sh/hook'] && !job.status.conditions) await finish(job);
    }
  })();
  return () => {
    isRunning = false;
    return loop;
  };
}
