import t from 'tap';
import { readMutators } from '../../src/cluster/mutators.js';

t.test('mutators are the webhooks and policies that see writes', async (t) => {
  const rule = (operation) => ({ operations: [operation], apiGroups: ['apps'], resources: ['*'] });
  const namespaceSelector = { matchLabels: { team: 'shop' } };
  const answers = {
    '': { versions: [{ version: 'v1' }, { version: 'v1beta1' }] },
    '/v1beta1': { resources: [{ name: 'mutatingadmissionpolicies' }] },
    '/v1/mutatingwebhookconfigurations': {
      items: [
        {
          metadata: { name: 'a' },
          webhooks: [{ name: 'b', rules: [rule('CREATE'), rule('DELETE')], namespaceSelector }],
        },
      ],
    },
    '/v1beta1/mutatingadmissionpolicies': {
      items: [{ metadata: { name: 'c' }, spec: { matchConstraints: { resourceRules: [rule('*')] } } }],
    },
  };
  const call = async (path) => answers[path.replace('/apis/admissionregistration.k8s.io', '')];
  const rules = (operation) => [{ apiGroups: ['apps'], resources: ['*'], operations: [operation] }];
  t.strictSame(JSON.parse(JSON.stringify(await readMutators({ call, find: call }))), [
    { configuration: 'a', name: 'b', rules: rules('CREATE'), namespaceSelector },
    { configuration: 'c', rules: rules('*') },
  ]);
});
