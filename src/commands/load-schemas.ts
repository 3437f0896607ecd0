import { bundledSchemas } from '../schema/bundled.js';
import type { SchemaSource } from '../schema/kind.js';
import type { SchemaOptions } from './shared-flags.js';

export async function loadSchemas(options: SchemaOptions): Promise<SchemaSource> {
  if (!options.cluster) return bundledSchemas(options.kubeVersion);
  const [{ openCluster }, { clusterSchemas }] = await Promise.all([
    import('./open-cluster.js'),
    import('../cluster/live-schemas.js'),
  ]);
  return clusterSchemas(openCluster(options));
}
