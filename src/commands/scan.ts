import { ConfigurationError, parseConfiguration } from '../configuration/parse.js';
import { toPolicy, type Configuration } from '../configuration/policy.js';
import { unchecked } from '../pipeline/verdict.js';
import { ApiError, type Api } from '../client/api.js';
import { readVersion } from '../cluster/feature-gates.js';
import { clusterSchemas } from '../cluster/live-schemas.js';
import { clusterView } from '../cluster/view.js';
import { installedConfigurations } from '../scan/installed-configuration.js';
import { scanObjects } from '../scan/objects.js';
import { scanReleases, type Scan } from '../scan/releases.js';
import { upgradedSchemas } from '../scan/upgraded-schemas.js';
import { formatExemptions } from '../report/exemptions.js';
import { inert } from '../report/inert.js';
import { addVerdicts, emptyResults } from '../report/results.js';
import { withCrds } from '../schema/crd.js';
import { InputError } from './read-files.js';
import { loadConfiguration } from './load-configuration.js';
import { loadCrds } from './load-crds.js';
import { openCluster } from './open-cluster.js';
import { exitStatusOf, printGaps, printResults } from './print-results.js';
import type { Output, SharedOptions } from './shared-flags.js';

export interface ScanOptions extends SharedOptions {
  namespace?: string;
  kubeVersion?: string;
  output: Output | 'exemptions';
  ignoreMissingSchemas?: boolean;
}

export async function scan(options: ScanOptions): Promise<number> {
  const { namespace, output, kubeVersion } = options;
  const given = options.config === undefined ? undefined : await loadConfiguration(options.config);
  const { crds, faults } = await loadCrds(options.crds ?? []);
  const api = openCluster(options);
  const currentSchemas = await clusterSchemas(api);
  if (namespace !== undefined) {
    // A mistyped name would give an empty, clean report. A user may lack the right to look, though.
    const found = await api.find(`/api/v1/namespaces/${encodeURIComponent(namespace)}`).catch(() => null);
    if (found === undefined) throw new InputError(`namespace ${namespace} does not exist`);
  }
  if (kubeVersion !== undefined) await refuseOlderVersion(api, kubeVersion);
  const schemas = kubeVersion === undefined ? currentSchemas : upgradedSchemas(currentSchemas, kubeVersion);
  const configuration = given ?? (await loadInstalledConfiguration(api, options));

  const results = emptyResults(options.ignoreMissingSchemas);
  addVerdicts(results, faults);
  const progress = progressLine();
  const run: Scan = {
    api,
    schemas: await withCrds(schemas, crds),
    currentSchemas,
    cluster: clusterView(api),
    namespace,
    policy: toPolicy(configuration),
    results,
    progress: progress.show,
    onGap: (what, { message }) =>
      addVerdicts(results, [unchecked({ namespace }, 'unavailable', `cannot list ${what}: ${message}`)]),
  };
  await scanReleases(run);
  await scanObjects(run, crds);
  progress.clear();

  if (output === 'exemptions') {
    process.stdout.write(formatExemptions(results, configuration, new Date()));
    printGaps(results);
  } else {
    printResults(results, output);
  }
  return exitStatusOf(results);
}

// The older schemas would call the cluster's newer fields undeclared.
async function refuseOlderVersion(api: Api, kubeVersion: string): Promise<void> {
  const current = await readVersion(api);
  if (kubeVersion.localeCompare(current, 'en', { numeric: true }) < 0)
    throw new InputError(`--kube-version ${kubeVersion} is older than the cluster, which runs ${current}`);
}

async function loadInstalledConfiguration(api: Api, { output }: ScanOptions): Promise<Configuration> {
  const note = (text: string): void => void process.stderr.write(`${inert(text)}\n`);
  const installed = await installedConfigurations(api).catch((error: unknown) => {
    if (!(error instanceof ApiError)) throw error;
    const failure = `cannot read the installed configuration: ${error.message}`;
    // The output would replace the exemptions in force.
    if (output === 'exemptions') throw new InputError(`${failure}; give it with --config`);
    note(`${failure}; using the default levels and no exemptions`);
    return [];
  });
  const [only] = installed;
  if (only === undefined) return {};
  const names = installed.map(({ configMap }) => configMap).join(' and ');
  if (installed.length > 1)
    throw new InputError(`the ConfigMaps ${names} each configure a fieldgate; choose one with --config`);
  note(`using the configuration in ConfigMap ${names}`);
  try {
    return parseConfiguration(only.text);
  } catch (error) {
    throw error instanceof ConfigurationError
      ? new InputError(`ConfigMap ${names}: ${error.message}`)
      : error;
  }
}

/** Rewrites one line on a terminal. In a log it adds a line every few seconds. */
function progressLine(): { show: (text: string) => void; clear: () => void } {
  const { stderr } = process;
  const erase = stderr.isTTY ? '\r\x1b[K' : '';
  let shownAt = -Infinity;
  return {
    show: (text) => {
      if (performance.now() - shownAt < (stderr.isTTY ? 100 : 5000)) return;
      shownAt = performance.now();
      stderr.write(`${erase}scanning: ${text}${stderr.isTTY ? '' : '\n'}`);
    },
    clear: () => void stderr.write(erase),
  };
}
