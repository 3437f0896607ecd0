import type { Api } from '../client/api.js';
import { discoverResources } from '../client/discovery.js';
import { arrayAt, stringAt, stringsAt, type Json } from '../manifest/json.js';
import type { Mutator } from '../pipeline/cluster-view.js';

const GROUP = 'admissionregistration.k8s.io';
const POLICIES = 'mutatingadmissionpolicies';

export async function readMutators(api: Api): Promise<Mutator[]> {
  const [configurations, policies] = await Promise.all([
    api.call(`/apis/${GROUP}/v1/mutatingwebhookconfigurations`),
    readPolicies(api),
  ]);
  const webhooks = arrayAt(configurations, 'items').flatMap((configuration) =>
    arrayAt(configuration, 'webhooks').map((webhook) => ({
      ...toMutator(configuration, arrayAt(webhook, 'rules')),
      name: stringAt(webhook, 'name'),
    })),
  );
  return [
    ...webhooks,
    ...policies.map((policy) =>
      toMutator(policy, arrayAt(policy, 'spec', 'matchConstraints', 'resourceRules')),
    ),
  ];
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

function toMutator(configuration: Json, rules: readonly Json[]): Mutator {
  const onWrites = rules.filter((rule) =>
    stringsAt(rule, 'operations').some((operation) => ['*', 'CREATE', 'UPDATE'].includes(operation)),
  );
  return {
    configuration: stringAt(configuration, 'metadata', 'name') ?? '',
    rules: onWrites.map((rule) => ({
      apiGroups: stringsAt(rule, 'apiGroups'),
      resources: stringsAt(rule, 'resources'),
    })),
  };
}
