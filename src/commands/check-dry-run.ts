// `check --dry-run`. A named chart is the Helm plugin's to try, and all else is tried as kubectl or Flux would apply it.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { presentManager } from '../dry-run/requests.js';
import { writeTrier } from '../dry-run/trials.js';
import { InputError } from '../manifest/files.js';
import type { Deployer } from '../pipeline/deployer.js';
import type { ManifestSet } from '../pipeline/read.js';
import { isKnownInPart } from '../repository/partly-known.js';
import { check, type CheckOptions } from './check.js';
import { dryRunSources, showTrials } from './dry-run.js';
import { runPlugin } from './helm.js';
import { openCluster } from './open-cluster.js';

const NOT_NAMED = 'its chart was not named on the command line';
const FLAGS = { force: false, forceConflicts: true, takeOwnership: false, noHooks: false };

export async function checkDryRun(paths: readonly string[], options: CheckOptions): Promise<number> {
  const chart = paths.find((path) => path.endsWith('.tgz') || existsSync(join(path, 'Chart.yaml')));
  if (chart !== undefined) {
    if (paths.length > 1 || options.release === undefined)
      throw new InputError('--dry-run takes one chart at a time, with --release for its name');
    return tryChart(chart, options.release, options);
  }

  const api = openCluster(options);
  const deployerFor = ({ origin, namespace = api.namespace }: ManifestSet): Deployer => {
    const applier = { managerOf: presentManager, forcesConflicts: true, isStrict: false };
    const tryAll = writeTrier({ api, applier, namespace, onProgress: showTrials });
    const tryWrites: Deployer['tryWrites'] = async (writes) => {
      const reasons = writes.map(({ manifest }) =>
        origin.type === 'release'
          ? NOT_NAMED
          : isKnownInPart(manifest)
            ? 'it is known only in part'
            : undefined,
      );
      const trials = (await tryAll(writes.filter((_, index) => reasons[index] === undefined))).values();
      return reasons.map(
        (reason) => (reason === undefined && trials.next().value) || { status: 'untried', reason },
      );
    };
    return { flags: FLAGS, previous: [], tryWrites };
  };
  return check(
    paths,
    { ...options, namespace: options.namespace ?? api.namespace },
    { sources: await dryRunSources(api), deployerFor },
  );
}

function tryChart(chart: string, release: string, options: CheckOptions): Promise<number> {
  const { kubeconfig, context, namespace, valueFlags } = options;
  const settings = { KUBECONFIG: kubeconfig, HELM_KUBECONTEXT: context, HELM_NAMESPACE: namespace };
  for (const [name, value] of Object.entries(settings)) if (value !== undefined) process.env[name] = value;
  return runPlugin('upgrade', ['--install', ...valueFlags, '--', release, chart], options);
}
