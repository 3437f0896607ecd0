import t from 'tap';
import { bundledSchemas } from '../../src/schema/bundled.js';
import { defineCrd, withCrds } from '../../src/schema/crd.js';
import { upgradedSchemas } from '../../src/scan/upgraded-schemas.js';
import { check } from '../support/check.js';
import { crd, deployment, objectOf, text, widget } from '../support/samples.js';

t.test('it names the APIs and fields that a version removes, and keeps the custom kinds', async (t) => {
  const cluster = await withCrds(bundledSchemas('1.30'), [defineCrd(crd({ v1: objectOf({ size: text }) }))]);
  const documents = [
    {
      apiVersion: 'flowcontrol.apiserver.k8s.io/v1beta3',
      kind: 'PriorityLevelConfiguration',
      metadata: { name: 'low' },
      spec: { type: 'Limited', limited: { limitResponse: { type: 'Reject' } } },
    },
    deployment({}, { resourceClaims: [{ name: 'gpu', source: { resourceClaimName: 'gpu' } }] }),
    widget({ size: 'a' }),
  ];
  const errorsOn = async (version) =>
    (await check(documents, { schemas: upgradedSchemas(cluster, version) }))
      .filter((line) => !line.startsWith('warning'))
      .map((line) => line.split(';')[0]);
  const field = 'error spec.template.spec.resourceClaims[0].source: undeclared field';
  t.strictSame(await errorsOn('1.30'), []);
  t.strictSame(await errorsOn('1.31'), [field]);
  t.strictSame(await errorsOn('1.32'), [
    'error apiVersion: flowcontrol.apiserver.k8s.io/v1beta3 was removed by Kubernetes 1.32',
    field,
  ]);
});
