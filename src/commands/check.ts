import { toPolicy } from '../configuration/policy.js';
import { EMPTY_FILE, InputError } from '../manifest/files.js';
import { checkSet } from '../pipeline/pipeline.js';
import { readFiles } from '../pipeline/read.js';
import { trustIn } from '../pipeline/standing.js';
import { unchecked } from '../pipeline/verdict.js';
import { addVerdicts, emptyResults } from '../report/results.js';
import { firstOf } from '../schema/crd-index.js';
import type { CheckOptions } from './check-flags.js';
import { loadConfiguration, loadProject } from './load-configuration.js';
import { indexCrds } from './load-crds.js';
import { loadSources } from './load-schemas.js';
import { exitStatusOf, printResults } from './print-results.js';
import { isOnDisk, needsRepository, readNamed, statsOf, STDIN } from './read-files.js';

export async function check(given: readonly string[], options: CheckOptions): Promise<number> {
  if (given.length === 0 && process.stdin.isTTY)
    throw new InputError('name a file or folder, or pipe manifests in');
  const paths = given.length === 0 ? [STDIN] : given;
  const project = await loadProject(paths);
  const configuration =
    options.config === undefined ? project?.configuration : await loadConfiguration(options.config);
  const crds = [await indexCrds(options.crds ?? []), await indexCrds(project?.crds ?? [], project?.root)];
  const schemaOptions =
    options.namesSchemas || project?.schemas === undefined
      ? options
      : { ...options, schemas: project.schemas };
  const setting = {
    policy: toPolicy(configuration ?? {}),
    ...(await loadSources(schemaOptions)),
    otherCrds: firstOf(...crds.map(({ find }) => find)),
  };

  const results = emptyResults(options.ignoreMissingSchemas ?? project?.ignoreMissingSchemas);
  addVerdicts(
    results,
    crds.flatMap(({ faults }) => faults),
  );
  const hasExcludes = (options.exclude?.length ?? 0) + (project?.exclude.length ?? 0) > 0;
  const inRepository = new Set(hasExcludes || paths.some(needsRepository) ? paths.filter(isOnDisk) : []);
  const documents = await readNamed(
    paths.filter((path) => !inRepository.has(path)),
    () => results.summary.skipped++,
  );
  if (inRepository.size > 0 || options.valueFlags.length > 0) {
    const { checkRepositories } = await import('./check-repository.js');
    await checkRepositories([...inRepository], documents, { options, project, setting, results });
  } else {
    addVerdicts(results, await checkSet({ ...readFiles(documents, options), trustIn }, setting));
  }

  const isEmpty = (path: string): boolean =>
    (statsOf(path)?.size ?? 1) === 0 && !statsOf(path)?.isDirectory();
  if (results.entries.length + results.summary.skipped === 0 && paths.every(isEmpty))
    addVerdicts(
      results,
      paths.map((file) => unchecked({ file }, 'unreadable', EMPTY_FILE)),
    );
  printResults(results, options.output);
  return exitStatusOf(results);
}
