import { connect, type Api } from '../client/api.js';
import type { Overrides } from '../client/kubeconfig.js';
import { inert } from '../report/inert.js';
import { CLI_SILENCE_MS } from './shared-flags.js';

/** Names the cluster, since a verdict on the wrong one looks just the same. */
export function openCluster(
  { kubeconfig, context }: { kubeconfig?: string; context?: string },
  overrides?: Overrides,
): Api {
  const api = connect(kubeconfig, CLI_SILENCE_MS, context, overrides);
  process.stderr.write(`using context ${inert(api.cluster)}\n`);
  return api;
}
