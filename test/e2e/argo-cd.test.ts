import { fileURLToPath } from 'node:url';
import t from 'tap';
import { needsNamespace } from '../support/namespace.js';
import { needsCluster, needsOnPath } from '../support/needs.js';

const STORIES = fileURLToPath(new URL('argo-cd-stories.ts', import.meta.url));
// With its own process ids too, whatever it started ends with it.
const LOOPBACK_ONLY = ['--net', '--pid', '--kill-child', 'sh', '-c', 'ip link set lo up && exec "$0" "$@"'];

async function needsArgoCd() {
  if (process.env.FIELDGATE_KUBE_VERSION)
    return { skip: 'Argo CD runs on the default Kubernetes version only' };
  const needs = await needsNamespace(...LOOPBACK_ONLY);
  if (needs.skip) return needs;
  // Programs are installed out here, where there is a network.
  return { ...needsOnPath('git'), ...(await needsCluster('argocd', 'redis-server')) };
}

const options = { timeout: 600_000, ...(await needsArgoCd()), env: { ...process.env, NODE_OPTIONS: '' } };
t.setTimeout(options.timeout);
t.spawn(
  'unshare',
  ['--map-root-user', ...LOOPBACK_ONLY, process.execPath, '--import=tsx', STORIES],
  options,
  'real Argo CD',
);
