import { toPolicy } from '../check/policy.js';
import { unchecked } from '../check/verdict.js';
import { connect } from '../cluster/api.js';
import { clusterSchemas } from '../cluster/live-schemas.js';
import { scanObjects } from '../cluster/scan-objects.js';
import { scanReleases, type Scan } from '../cluster/scan-releases.js';
import { formatExemptions } from '../report/exemptions.js';
import { addVerdicts, emptyReport } from '../report/report.js';
import { withCrds } from '../schema/crd.js';
import { InputError } from './files.js';
import { loadConfiguration } from './load-configuration.js';
import { loadCrds } from './load-crds.js';
import { CLI_SILENCE_MS, type ScanOptions } from './options.js';
import { exitStatusOf, printGaps, printReport } from './print-report.js';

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

  const report = emptyReport(options.ignoreMissingSchemas);
  addVerdicts(report, faults);
  const progress = progressLine();
  const run: Scan = {
    api,
    schemas: await withCrds(currentSchemas, crds),
    currentSchemas,
    namespace,
    policy: toPolicy(configuration),
    report,
    progress: progress.show,
    onGap: (what, { message }) =>
      addVerdicts(report, [unchecked({ namespace }, 'unavailable', `cannot list ${what}: ${message}`)]),
  };
  await scanReleases(run);
  await scanObjects(run, crds);
  progress.clear();

  if (output === 'exemptions') {
    process.stdout.write(formatExemptions(report, configuration, new Date()));
    printGaps(report);
  } else {
    printReport(report, output);
  }
  return exitStatusOf(report);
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
