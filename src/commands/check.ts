import { toPolicy } from '../configuration/policy.js';
import { InputError, isOnDisk, STDIN } from '../manifest/files.js';
import type { Deployer } from '../pipeline/deployer.js';
import { checkSet } from '../pipeline/pipeline.js';
import type { ManifestSet } from '../pipeline/read.js';
import { addGap, addVerdicts, emptyResults } from '../report/results.js';
import { readInput } from '../repository/input.js';
import { loadSettings } from './load-configuration.js';
import { indexCrds } from './load-crds.js';
import { loadSources, type Sources } from './load-schemas.js';
import { printCheck } from './print-results.js';
import { progress } from './progress.js';
import type { Output, SchemaOptions, SharedOptions } from './shared-flags.js';

export interface CheckOptions extends SharedOptions, SchemaOptions {
  namespace?: string;
  release?: string;
  output: Output | 'github' | 'exemptions';
  schemaLocation?: string[];
  ignoreMissingSchemas?: boolean;
  values?: string[];
  /** `--values`, `--set` and `--set-string`, as Helm takes them. */
  valueFlags: string[];
  charts?: string[];
  allowNetwork?: boolean;
  exclude?: string[];
  since?: string;
  /** The command line says where the schemas come from, so `.fieldgate.yaml` does not. */
  namesSchemas: boolean;
}

/** A cluster that is asked by dry runs. */
export interface Aim {
  sources: Sources;
  deployerFor: (set: ManifestSet) => Deployer | undefined;
}

export async function check(given: readonly string[], options: CheckOptions, aim?: Aim): Promise<number> {
  if (given.length === 0 && process.stdin.isTTY)
    throw new InputError('name a file or folder, or pipe manifests in');
  const paths = given.length === 0 ? [STDIN] : given;
  const { project, configuration } = await loadSettings(paths, options.config);
  const crds = [await indexCrds(options.crds ?? []), await indexCrds(project?.crds ?? [], project?.root)];
  const schemas = options.namesSchemas ? options.schemas : (project?.schemas ?? options.schemas);
  const setting = {
    policy: toPolicy(configuration),
    ...(aim?.sources ?? (await loadSources({ ...options, schemas }, project))),
  };

  const results = emptyResults(options.ignoreMissingSchemas ?? project?.ignoreMissingSchemas);
  for (const { faults } of crds) addVerdicts(results, faults);
  const locations = [...(options.schemaLocation ?? []), ...(project?.schemaLocations ?? [])];
  const input = await readInput(paths, {
    ...options,
    settings: [options.config ?? [], schemas ?? [], locations].flat(),
    excludes: [
      { folder: '.', lines: (options.exclude ?? []).map((pattern) => pattern.replace(/^\.\//, '/')) },
      { folder: project?.folder ?? '.', lines: project?.exclude ?? [] },
      ...locations.filter(isOnDisk).map((folder) => ({ folder, lines: ['/*/*_v*.json'] })),
    ],
    chartFolders: [...(options.charts ?? []), ...(project?.charts ?? [])],
    schemas: setting.schemas,
    givenCrds: crds.map(({ find }) => find),
    onOther: () => results.summary.skipped++,
    onProgress: progress,
  });

  for (const [index, read] of input.sets.entries()) {
    if (index > 0) progress(`checking: ${index} of ${input.sets.length - 1}`);
    const { set, otherCrds, isNamedRelease, shown } = read();
    const target = isNamedRelease ? setting.target : undefined;
    const deployer = aim?.deployerFor(set);
    addVerdicts(results, shown(await checkSet(set, { ...setting, otherCrds, target, deployer })));
  }
  progress('');
  for (const { place, message, isExcused, isGeneral } of input.gaps())
    addGap(results, place, {
      cause: isExcused ? 'unavailable' : 'unreadable',
      reason: message,
      isExcused,
      isGeneral,
    });
  return printCheck(results, options, configuration, setting);
}
