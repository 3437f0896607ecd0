import { ApiError, type Api } from '../client/api.js';
import { apiVersionOf } from '../manifest/manifest.js';
import { builtinKinds } from '../schema/bundled.js';
import { servedVersions, type KindDefinition } from '../schema/kind.js';
import type { Catalogue } from '../schema/openapi.js';
import { CRD_PAGE_SIZE, CRDS_PATH, definitionOf } from './crds.js';
import { readServer } from './feature-gates.js';
import { readMutators } from './mutators.js';
import { readCatalogue, readIndex } from './openapi-schemas.js';
import type { Snapshot } from './snapshot.js';

/** What `--cluster` could do without too is left out with a note. Anything else that cannot be read is a failure. */
export async function takeSnapshot(api: Api, note: (text: string) => void): Promise<Snapshot> {
  const [crds, index, server] = await Promise.all([readCrds(api), readIndex(api), readServer(api)]);
  if (server.assumed) note(`/metrics cannot be read, so the feature gates are taken to be the default ones`);

  const builtin = new Set(builtinKinds().map(({ group }) => group));
  const custom = new Set(
    crds.flatMap((crd) => servedVersions(crd).map((version) => apiVersionOf(crd.group, version))),
  );
  const published = index.filter(
    ({ group, version }) => builtin.has(group) || !custom.has(apiVersionOf(group, version)),
  );
  const groups = new Map<string, Catalogue>();
  for (const name of new Set(published.map(({ group }) => group))) {
    try {
      groups.set(
        name,
        await readCatalogue(
          api,
          published.filter(({ group }) => group === name),
        ),
      );
    } catch (error) {
      // An aggregated API can be down for good.
      if (builtin.has(name) || !(error instanceof ApiError)) throw error;
      note(`${name} is left out: ${error.message}`);
    }
  }

  const mutators = await readMutators(api).catch((error: unknown) => {
    if (!(error instanceof ApiError) || error.status !== 403) throw error;
    note(`the mutators are left out, so what one might mend will be only a warning: ${error.message}`);
    return { unread: error.message };
  });
  return { server, groups, crds, mutators };
}

async function readCrds(api: Api): Promise<KindDefinition[]> {
  const crds: KindDefinition[] = [];
  try {
    for await (const { items } of api.pages(CRDS_PATH, CRD_PAGE_SIZE))
      crds.push(...items.flatMap((crd) => definitionOf(crd) ?? []));
  } catch (error) {
    throw error instanceof ApiError ? new ApiError(`the CRDs cannot be listed: ${error.message}`) : error;
  }
  return crds;
}
