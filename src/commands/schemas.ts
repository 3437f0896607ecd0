import { formatSnapshot } from '../cluster/snapshot.js';
import { takeSnapshot } from '../cluster/take-snapshot.js';
import { inert } from '../report/inert.js';
import { openCluster } from './open-cluster.js';
import type { SharedOptions } from './shared-flags.js';

export type SchemasOptions = Pick<SharedOptions, 'kubeconfig' | 'context'>;

export async function schemas(options: SchemasOptions): Promise<void> {
  const snapshot = await takeSnapshot(openCluster(options), (note) =>
    process.stderr.write(`note: ${inert(note)}\n`),
  );
  process.stdout.write(formatSnapshot(snapshot));
}
