import { setTimeout as sleep } from 'node:timers/promises';
import { succeed } from '../../tools/cluster/processes.js';
import { clusterFor } from './cluster.js';

/** A control plane that admits pods as a real cluster does, with this checkout as a Helm plugin. */
export async function clusterWithPlugin(t, beforeJob = async () => undefined) {
  const cluster = await clusterFor(t, { admitsServiceAccounts: true, audits: true });
  // Teardowns run last to first, so this one ends before the cluster does.
  t.teardown(runJobs(cluster, beforeJob));
  await succeed(cluster.helm(['plugin', 'install', process.cwd()]));
  return {
    ...cluster,
    /** With the account that a controller would add. */
    namespace: async (name, labels = {}) => {
      await cluster.api('POST', '/api/v1/namespaces', { metadata: { name, labels } });
      await cluster.api('POST', `/api/v1/namespaces/${name}/serviceaccounts`, {
        metadata: { name: 'default' },
      });
      return `--namespace=${name}`;
    },
    /** The same cluster, where each Helm command goes to the plugin and gives a report in JSON. */
    throughPlugin: {
      ...cluster,
      helm: (args, version) => cluster.helm(['fieldgate', ...args, '--output=json'], version),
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
