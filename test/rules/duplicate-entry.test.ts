import t from 'tap';
import { bundledSchemas } from '../../src/schema/bundled.js';
import { check } from '../support/check.js';
import { crd, deployment, objectOf, text, widget } from '../support/samples.js';

t.test('a repeat that only validation code refuses is an error', async (t) => {
  const sysctl = { name: 'net.core.somaxconn', value: '1024' };
  t.strictSame(await check([deployment({}, { securityContext: { sysctls: [sysctl, sysctl] } })]), [
    'error spec.template.spec.securityContext.sysctls[1].name: duplicate entry; item [0] has the same name',
  ]);
});

t.test("a repeat in a StatefulSet's pods only warns where the server does not look", async (t) => {
  const base = deployment({}, { volumes: [{ name: 'a' }, { name: 'a' }] });
  const statefulSet = { ...base, kind: 'StatefulSet', spec: { ...base.spec, serviceName: 'web' } };
  const repeat = 'spec.template.spec.volumes[1].name: duplicate entry; item [0] has the same name';
  t.strictSame(await check([statefulSet]), [`error ${repeat}`]);
  t.strictSame(await check([statefulSet], { schemas: bundledSchemas('1.29') }), [
    `warning ${repeat} (only a warning, since the server may accept it)`,
  ]);
});

t.test("a CRD's set compares maps whole, in any order of keys", async (t) => {
  const items = objectOf({ a: text, b: text }, { 'x-kubernetes-map-type': 'atomic' });
  const definition = crd({ v1: { type: 'array', 'x-kubernetes-list-type': 'set', items } });
  t.strictSame(await check([definition, widget([{ a: 'x', b: 'y' }, { a: 'x' }, { b: 'y', a: 'x' }])]), [
    'error spec[2]: duplicate entry; item [0] has the same value',
  ]);
});
