import { InputError, readBytes } from '../manifest/files.js';
import type { Setting } from '../pipeline/run.js';
import { bundledSchemas } from '../schema/bundled.js';
import type { SchemaOptions } from './shared-flags.js';

/** What is known of the cluster that a check is for. */
export type Sources = Pick<Setting, 'schemas' | 'cluster' | 'target' | 'catalogued'>;

interface SourceOptions extends SchemaOptions {
  release?: string;
  namespace?: string;
  schemaLocation?: string[];
  allowNetwork?: boolean;
}

/** The folders that `.fieldgate.yaml` names, and the repository that they may not leave. */
interface ProjectLocations {
  root: string;
  schemaLocations: string[];
}

export async function loadSources(options: SourceOptions, project?: ProjectLocations): Promise<Sources> {
  const catalogued = await openLocations(options, project);
  return { ...(await loadCluster(options)), catalogued };
}

async function openLocations(
  { schemaLocation = [], allowNetwork = false }: SourceOptions,
  { root, schemaLocations }: ProjectLocations = { root: '', schemaLocations: [] },
): Promise<Sources['catalogued']> {
  if (schemaLocation.length + schemaLocations.length === 0) return undefined;
  const { parseLocation, projectLocation, searchLocations } = await import('./schema-locations.js');
  return searchLocations([
    ...schemaLocation.map((location) => parseLocation(location, allowNetwork)),
    ...schemaLocations.map((folder) => projectLocation(folder, root)),
  ]);
}

async function loadCluster(options: SourceOptions): Promise<Sources> {
  if (options.schemas !== undefined) return loadSnapshot(options.schemas);
  if (!options.cluster) return { schemas: bundledSchemas(options.kubeVersion) };
  const [{ openCluster }, { clusterSchemas }, { clusterView }, { targetOf }] = await Promise.all([
    import('./open-cluster.js'),
    import('../cluster/live-schemas.js'),
    import('../cluster/view.js'),
    import('../cluster/target.js'),
  ]);
  const api = openCluster(options);
  const { release, namespace } = options;
  return {
    schemas: await clusterSchemas(api),
    cluster: clusterView(api),
    target: release === undefined ? undefined : await targetOf(api, release, namespace),
  };
}

async function loadSnapshot(file: string): Promise<Sources> {
  const { openSnapshot } = await import('../cluster/snapshot.js');
  try {
    return openSnapshot(readBytes(file));
  } catch (error) {
    throw error instanceof InputError ? new InputError(`${file}: ${error.message}`) : error;
  }
}
