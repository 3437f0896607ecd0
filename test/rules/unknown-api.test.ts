import t from 'tap';
import { check } from '../support/check.js';

const typed = (name) => ({
  apiVersion: name.split(' ')[0],
  kind: name.split(' ')[1],
  metadata: { name: 'a' },
});
const unknown = 'no cluster has this kind in this API version';

t.test('an API that cannot exist is an error', async (t) => {
  const errors = {
    'policy/v1beta1 PodDisruptionBudget':
      'apiVersion: policy/v1beta1 was removed by Kubernetes 1.25; use policy/v1',
    'apps/v1 Deploymnet': `kind: ${unknown}; did you mean "Deployment"?`,
    'v1 configmap': `kind: ${unknown}; did you mean "ConfigMap"?`,
    'v1 Widget': `kind: ${unknown}`,
    'v1 Deployment': `apiVersion: ${unknown}; did you mean "apps/v1"?`,
    'apps Deployment': `apiVersion: ${unknown}; did you mean "apps/v1"?`,
    'networking.k8s.io/v1 Ingres': `kind: ${unknown}; did you mean "Ingress"?`,
  };
  for (const [name, error] of Object.entries(errors))
    t.strictSame(await check([typed(name)]), [`error ${error}`], name);
});

t.test('one that may exist is unchecked', async (t) => {
  const names = [
    'helm.toolkit.fluxcd.io/v3 HelmRelease',
    'serving.knative.dev/v1 Service',
    'networking.k8s.io/v1 Wormhole',
    'resource.k8s.io/v1alpha9 DeviceClass',
    'acid.zalan.do/v1 postgresql',
  ];
  const lines = await check([...names.map(typed), { apiVersion: 'v1', kind: 'Config' }]);
  t.strictSame(
    lines.map((line) => line.split(':')[0]),
    Array(6).fill('unchecked (no-schema)'),
  );
});

t.test('lowered to a warning, it leaves the object unchecked', async (t) => {
  t.strictSame(
    await check([typed('v1 Widget')], { configuration: { rules: { 'unknown-api': 'warning' } } }),
    ['unchecked (no-schema): no schema for this kind in v1'],
  );
});
