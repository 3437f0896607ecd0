import t from 'tap';
import { clusterView } from '../../src/cluster/view.js';
import { applied, deployment } from '../support/samples.js';

const address = {
  group: 'apps',
  version: 'v1',
  kind: 'Deployment',
  plural: 'deployments',
  namespace: 'shop',
  name: 'a/../b',
};

t.test('what may be a secret is hidden as an object is read, and a custom resource whole', async (t) => {
  const holding = (secret) =>
    deployment({
      command: [secret],
      args: [secret],
      env: [{ name: 'A', value: secret }],
      livenessProbe: { httpGet: { httpHeaders: [{ name: 'B', value: secret }] } },
    });
  const paths = [];
  const { stored } = clusterView({ find: async (path) => paths.push(path) && applied(holding('hunter2')) });
  const { metadata, spec } = await stored({ ...address, isCustom: false });
  t.strictSame([Object.values(metadata.annotations), spec], [['hidden'], holding('hidden').spec]);
  t.strictSame(await stored({ ...address, name: 'c', isCustom: true }), {});
  t.strictSame(
    paths,
    ['a%2F..%2Fb', 'c'].map((name) => `/apis/apps/v1/namespaces/shop/deployments/${name}`),
  );
});

t.test('mutators are the webhooks and policies that see writes', async (t) => {
  const rule = (operation) => ({ operations: [operation], apiGroups: ['apps'], resources: ['*'] });
  const answers = {
    '': { versions: [{ version: 'v1' }, { version: 'v1beta1' }] },
    '/v1beta1': { resources: [{ name: 'mutatingadmissionpolicies' }] },
    '/v1/mutatingwebhookconfigurations': {
      items: [
        { metadata: { name: 'a' }, webhooks: [{ name: 'b', rules: [rule('CREATE'), rule('DELETE')] }] },
      ],
    },
    '/v1beta1/mutatingadmissionpolicies': {
      items: [{ metadata: { name: 'c' }, spec: { matchConstraints: { resourceRules: [rule('*')] } } }],
    },
  };
  const call = async (path) => answers[path.replace('/apis/admissionregistration.k8s.io', '')];
  const rules = [{ apiGroups: ['apps'], resources: ['*'] }];
  t.strictSame(await clusterView({ call, find: call }).mutators(), [
    { configuration: 'a', name: 'b', rules },
    { configuration: 'c', rules },
  ]);
});
