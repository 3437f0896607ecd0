import { bundledSchemas } from '../schema/bundled.js';
import type { SchemaSource } from '../schema/kind.js';
import { CLI_SILENCE_MS, type SchemaOptions } from './shared-flags.js';

export async function loadSchemas({
  cluster,
  kubeconfig,
  kubeVersion,
}: SchemaOptions): Promise<SchemaSource> {
  if (!cluster) return bundledSchemas(kubeVersion);
  const [{ connect }, { clusterSchemas }] = await Promise.all([
    import('../client/api.js'),
    import('../cluster/live-schemas.js'),
  ]);
  return clusterSchemas(connect(kubeconfig, CLI_SILENCE_MS));
}
