// `helm fieldgate install` and `upgrade`: Helm renders the release, the pipeline plans its writes, and the server tries them.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Api } from '../client/api.js';
import { toPolicy } from '../configuration/policy.js';
import { tryRemovals } from '../dry-run/deletions.js';
import type { SideTrial } from '../dry-run/explain.js';
import { isOn, parseHelmArguments, SOURCE_FLAGS, without, type HelmFlag } from '../dry-run/helm-arguments.js';
import { HelmError, localChart, openHelm, withPipesSaved, type DeployersHelm } from '../dry-run/helm.js';
import {
  isOfHelm4,
  pendingRelease,
  previousObjects,
  type PendingRelease,
} from '../dry-run/pending-release.js';
import { tryRecord } from '../dry-run/record.js';
import { writeTrier } from '../dry-run/trials.js';
import { InputError } from '../manifest/files.js';
import { memoise } from '../manifest/memoise.js';
import type { Deployer, HelmFlags, PlannedWrite } from '../pipeline/deployer.js';
import { checkSet } from '../pipeline/pipeline.js';
import { readFiles, type ManifestSet } from '../pipeline/read.js';
import type { Setting } from '../pipeline/run.js';
import type { Subject, Verdict } from '../pipeline/verdict.js';
import type { Operation } from '../rules/origin.js';
import { addVerdicts, emptyResults } from '../report/results.js';
import { crdTextsOf } from '../repository/charts/chart.js';
import { dryRunSources, showTrials } from './dry-run.js';
import { loadChart, releaseSet } from './helm-release.js';
import { loadSettings } from './load-configuration.js';
import { openCluster } from './open-cluster.js';
import { printCheck } from './print-results.js';
import { progress } from './progress.js';
import type { Output } from './shared-flags.js';

export interface PluginOptions {
  config?: string;
  output: Output | 'github' | 'exemptions';
  ignoreMissingSchemas?: boolean;
}

/** Helm's global flags reach a plugin, and the Helm that it runs, through the environment. */
export async function runPlugin(
  command: Operation,
  args: readonly string[],
  options: PluginOptions,
): Promise<number> {
  const folder = mkdtempSync(join(tmpdir(), 'fieldgate-'));
  process.once('exit', () => rmSync(folder, { recursive: true, force: true }));
  // Exiting, unlike dying of a signal, removes the values that were saved there.
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, () => process.exit(130));
  try {
    const helm = openHelm(process.env.HELM_BIN ?? 'helm', folder);
    return await foretell(helm, command, args, options);
  } catch (error) {
    progress('');
    if (!(error instanceof HelmError)) throw error;
    process.stderr.write(error.message);
    return error.exitStatus;
  }
}

async function foretell(
  helm: DeployersHelm,
  command: Operation,
  args: readonly string[],
  options: PluginOptions,
): Promise<number> {
  const given = parseHelmArguments(command, args);
  const [names, chartName] = [given.positionals.slice(0, -1), given.positionals.at(-1)];
  if (chartName === undefined)
    throw new InputError(`give the arguments of "helm ${command}": NAME CHART [flags]`);
  const { project, configuration } = await loadSettings([chartName], options.config);
  const api = connectAsHelm(process.env);

  progress('rendering');
  const chart = await localChart(helm, chartName, given.flags);
  const saved = withPipesSaved(helm, given.flags);
  const flags = chart === chartName ? saved : without(saved, SOURCE_FLAGS);
  const call = { command, names, chart, flags };
  const load = memoise((path: string) => loadChart(path));
  const readCrds = async (): Promise<string[]> => crdTextsOf(await load(chart)).map(String);
  // These three do not wait for each other. Helm's own error comes first, since it says the most.
  const rendering = pendingRelease(helm, api, call, readCrds);
  const [comparing, connecting] = [
    command === 'upgrade' ? previousObjects(helm, call) : Promise.resolve([]),
    dryRunSources(api),
  ];
  await Promise.allSettled([rendering, comparing, connecting]);
  const pending = await rendering;
  const previous = pending.operation === 'upgrade' ? await comparing : [];
  const setting = { policy: toPolicy(configuration), ...(await connecting) };

  progress('reading the cluster');
  const helmFlags = flagsOf(flags, pending);
  const tryWrites = helmTrier(api, pending, helmFlags);
  let writes: readonly PlannedWrite[] = [];
  const deployer: Deployer = {
    flags: helmFlags,
    previous,
    tryWrites: (planned) => tryWrites((writes = planned)),
  };
  const { set, shown } = releaseSet(pending, await load(chart), { chartName, given: given.flags, saved });
  const [verdicts, refusals] = await Promise.all([
    checkSet(set, { ...setting, deployer }),
    tryRecord(api, pending, {
      createsNamespace: isOn(flags, 'create-namespace'),
      driver: process.env.HELM_DRIVER ?? '',
    }),
  ]);
  const results = emptyResults(options.ignoreMissingSchemas ?? project?.ignoreMissingSchemas);
  addVerdicts(results, shown(verdicts));
  const record = {
    noted: refusals.filter(({ isByFieldgate }) => !isByFieldgate || results.summary.errors === 0),
  };
  // Helm 3 leaves behind what it may not delete, and succeeds.
  const removals = isOfHelm4(pending.release)
    ? await tryRemovals(api, set.namespace ?? 'default', previous, writes)
    : [];
  addVerdicts(results, await verdictsOn([record, ...removals], chartName, set, setting));
  progress('');
  return printCheck(
    results,
    { output: options.output, allowNetwork: true, lacksCrdsFlag: true },
    configuration,
    setting,
  );
}

/** For the requests that no document of the release stands for. Their findings get levels and exemptions too. */
async function verdictsOn(
  requests: readonly (SideTrial & { subject?: Subject })[],
  file: string,
  set: ManifestSet,
  setting: Setting,
): Promise<Verdict[]> {
  const noted = requests.flatMap(({ noted, subject }) =>
    noted.map((refusal) => ({ ...refusal, place: { ...subject, file } })),
  );
  const untried = requests.flatMap(({ note, subject }): Verdict[] =>
    note === undefined
      ? []
      : [{ status: 'clean', subject: { ...subject, file }, passedOver: [{ path: [], reason: note }] }],
  );
  return [...(await checkSet({ ...readFiles([], set), noted }, setting)), ...untried];
}

function connectAsHelm(env: NodeJS.ProcessEnv): Api {
  return openCluster(
    { context: env.HELM_KUBECONTEXT },
    {
      server: env.HELM_KUBEAPISERVER,
      caFile: env.HELM_KUBECAFILE,
      insecure: env.HELM_KUBEINSECURE_SKIP_TLS_VERIFY === 'true',
      tlsServerName: env.HELM_KUBETLS_SERVER_NAME,
      token: env.HELM_KUBETOKEN,
      asUser: env.HELM_KUBEASUSER,
      asGroups: env.HELM_KUBEASGROUPS?.split(',').filter(Boolean),
    },
  );
}

function flagsOf(flags: readonly HelmFlag[], { release, operation }: PendingRelease): HelmFlags {
  const [force, forceConflicts] = [isOn(flags, 'force', 'force-replace'), isOn(flags, 'force-conflicts')];
  // Helm 4 notices these only once it has written the record and run the hooks.
  if (operation === 'upgrade' && force && release.apply_method === 'ssa')
    throw new InputError('Helm will refuse --force-replace with server-side apply; add --server-side=false');
  if (operation === 'upgrade' && forceConflicts && release.apply_method !== 'ssa')
    throw new InputError('Helm will refuse --force-conflicts with client-side apply; add --server-side=true');
  return {
    force,
    forceConflicts,
    takeOwnership: isOn(flags, 'take-ownership'),
    noHooks: isOn(flags, 'no-hooks'),
  };
}

function helmTrier(
  api: Api,
  { release, operation }: PendingRelease,
  flags: HelmFlags,
): Deployer['tryWrites'] {
  return writeTrier({
    api,
    applier: {
      managerOf: () => 'helm',
      forcesConflicts: flags.forceConflicts,
      isStrict: release.apply_method === 'ssa',
    },
    namespace: release.namespace ?? 'default',
    release: { name: release.name, mustOwn: operation === 'install' && !flags.takeOwnership },
    onProgress: showTrials,
  });
}
