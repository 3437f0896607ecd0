import { setFlagsFromString } from 'node:v8';
import { checkDocuments } from '../check/check-documents.js';
import { toPolicy } from '../check/policy.js';
import { addVerdicts, emptyReport } from '../report/report.js';
import { bundledSchemas } from '../schema/bundled.js';
import { withCrds } from '../schema/crd.js';
import type { SchemaSource } from '../schema/kind.js';
import { InputError, readInputs, STDIN } from './files.js';
import { loadConfiguration } from './load-configuration.js';
import { loadCrds } from './load-crds.js';
import { CLI_SILENCE_MS, type CheckOptions } from './options.js';
import { exitStatusOf, printReport } from './print-report.js';

export async function check(paths: readonly string[], options: CheckOptions): Promise<number> {
  if (paths.length === 0 && process.stdin.isTTY)
    throw new InputError('name a file or folder, or pipe manifests in');
  // A check is over in a second. With less inlining, the parser is compiled in time to be of use.
  setFlagsFromString('--max-inlined-bytecode-size-cumulative=150');
  const policy = toPolicy(await loadConfiguration(options.config));
  const { crds, faults } = await loadCrds(options.crds ?? []);
  const schemas = await withCrds(await baseSchemas(options), crds);

  const report = emptyReport(options.ignoreMissingSchemas);
  const documents = await readInputs(paths.length === 0 ? [STDIN] : paths, () => report.summary.skipped++);
  const { namespace, release } = options;
  addVerdicts(report, faults);
  addVerdicts(
    report,
    await checkDocuments(documents, schemas, { policy, operation: 'install', namespace, release }),
  );
  printReport(report, options.output);
  return exitStatusOf(report);
}

async function baseSchemas({ cluster, kubeconfig, kubeVersion }: CheckOptions): Promise<SchemaSource> {
  if (!cluster) return bundledSchemas(kubeVersion);
  const [{ connect }, { clusterSchemas }] = await Promise.all([
    import('../cluster/api.js'),
    import('../cluster/live-schemas.js'),
  ]);
  return clusterSchemas(connect(kubeconfig, CLI_SILENCE_MS));
}
