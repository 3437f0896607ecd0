import { toPolicy } from '../configuration/policy.js';
import { unchecked } from '../pipeline/verdict.js';
import { connect } from '../client/api.js';
import { clusterSchemas } from '../cluster/live-schemas.js';
import { scanObjects } from '../scan/objects.js';
import { scanReleases, type Scan } from '../scan/releases.js';
import { formatExemptions } from '../report/exemptions.js';
import { addVerdicts, emptyResults } from '../report/results.js';
import { withCrds } from '../schema/crd.js';
import { InputError } from './read-files.js';
import { loadConfiguration } from './load-configuration.js';
import { loadCrds } from './load-crds.js';
import type { ScanOptions } from './scan-flags.js';
import { CLI_SILENCE_MS } from './shared-flags.js';
import { exitStatusOf, printGaps, printResults } from './print-results.js';

export async function scan(options: ScanOptions): Promise<number> {
  const { namespace, output } = options;
  const configuration = await loadConfiguration(options.config);
  const { crds, faults } = await loadCrds(options.crds ?? []);
  const api = connect(options.kubeconfig, CLI_SILENCE_MS);
  const currentSchemas = await clusterSchemas(api);
  if (namespace !== undefined) {
    // A mistyped name would give an empty, clean report. A user may lack the right to look, though.
    const found = await api.find(`/api/v1/namespaces/${encodeURIComponent(namespace)}`).catch(() => null);
    if (found === undefined) throw new InputError(`namespace ${namespace} does not exist`);
  }

  const results = emptyResults(options.ignoreMissingSchemas);
  addVerdicts(results, faults);
  const progress = progressLine();
  const run: Scan = {
    api,
    schemas: await withCrds(currentSchemas, crds),
    currentSchemas,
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
