import { InputError, readBytes } from '../manifest/files.js';
import type { Setting } from '../pipeline/run.js';
import { bundledSchemas } from '../schema/bundled.js';
import type { SchemaOptions } from './shared-flags.js';

/** What is known of the cluster that a check is for. */
export type Sources = Pick<Setting, 'schemas' | 'cluster' | 'target'>;

export async function loadSources(
  options: SchemaOptions & { release?: string; namespace?: string },
): Promise<Sources> {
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
