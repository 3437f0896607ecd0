import { checkSet } from '../pipeline/pipeline.js';
import { readFiles } from '../pipeline/read.js';
import { toPolicy } from '../configuration/policy.js';
import { addVerdicts, emptyResults } from '../report/results.js';
import { withCrds } from '../schema/crd.js';
import { InputError, readInputs, STDIN } from './read-files.js';
import { loadConfiguration } from './load-configuration.js';
import { loadCrds } from './load-crds.js';
import { loadSchemas } from './load-schemas.js';
import type { CheckOptions } from './check-flags.js';
import { exitStatusOf, printResults } from './print-results.js';

export async function check(paths: readonly string[], options: CheckOptions): Promise<number> {
  if (paths.length === 0 && process.stdin.isTTY)
    throw new InputError('name a file or folder, or pipe manifests in');
  const policy = toPolicy(await loadConfiguration(options.config));
  const { crds, faults } = await loadCrds(options.crds ?? []);
  const schemas = await withCrds(await loadSchemas(options), crds);

  const results = emptyResults(options.ignoreMissingSchemas);
  const documents = await readInputs(paths.length === 0 ? [STDIN] : paths, () => results.summary.skipped++);
  addVerdicts(results, faults);
  addVerdicts(results, await checkSet(readFiles(documents, options), { policy, schemas }));
  printResults(results, options.output);
  return exitStatusOf(results);
}
