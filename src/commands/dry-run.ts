// What the Helm plugin and `check --dry-run` share.
import type { Api } from '../client/api.js';
import { sharedReads } from '../client/shared-reads.js';
import { clusterSchemas } from '../cluster/live-schemas.js';
import { OpenApiSchemas } from '../cluster/openapi-schemas.js';
import { clusterView } from '../cluster/view.js';
import { storedReader } from '../dry-run/requests.js';
import { dryRunsOnly } from '../dry-run/send.js';
import type { SchemaSource } from '../schema/kind.js';
import type { Sources } from './load-schemas.js';
import { progress } from './progress.js';

export async function dryRunSources(api: Api): Promise<Sources> {
  const live = await clusterSchemas(api);
  // Few deployers may read CRDs. The OpenAPI documents are open to all, and the dry run makes up for what they lack.
  const published = new OpenApiSchemas(api, sharedReads());
  const schemas: SchemaSource = {
    lookup: async (type) => {
      try {
        return await live.lookup(type);
      } catch (error) {
        const kind = await published.read(type, -Infinity).catch(() => undefined);
        if (kind === undefined) throw error;
        return kind;
      }
    },
  };
  // Nearly every release needs these two, and they are read while Helm renders. A failure shows again when they are used.
  await Promise.allSettled([
    schemas.lookup({ group: '', version: 'v1', kind: 'Service' }),
    schemas.lookup({ group: 'apps', version: 'v1', kind: 'Deployment' }),
  ]);
  return { schemas, cluster: { ...clusterView(dryRunsOnly(api)), stored: storedReader(api) } };
}

export function showTrials(done: number, all: number): void {
  progress(`trying: ${done} of ${all}`);
}
