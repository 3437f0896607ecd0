import type { Api } from '../client/api.js';
import { discoverResources } from '../client/discovery.js';
import { arrayAt, stringAt, type Json } from '../manifest/json.js';
import type { Mutator } from '../pipeline/cluster-view.js';
import { mutatorsIn } from '../pipeline/mutators.js';

const GROUP = 'admissionregistration.k8s.io';
const POLICIES = 'mutatingadmissionpolicies';

export async function readMutators(api: Api): Promise<Mutator[]> {
  const [configurations, policies] = await Promise.all([
    api.call(`/apis/${GROUP}/v1/mutatingwebhookconfigurations`),
    readPolicies(api),
  ]);
  return [...arrayAt(configurations, 'items'), ...policies].flatMap(mutatorsIn);
}

// Without the right to list them, a cluster that has no such resource would answer 403 and not 404.
async function readPolicies(api: Api): Promise<Json[]> {
  for (const served of arrayAt(await api.call(`/apis/${GROUP}`), 'versions')) {
    const version = stringAt(served, 'version') ?? '';
    const resources = await discoverResources(api, GROUP, version);
    if (resources.some(({ plural }) => plural === POLICIES))
      return arrayAt(await api.call(`/apis/${GROUP}/${version}/${POLICIES}`), 'items');
  }
  return [];
}
