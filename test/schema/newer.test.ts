import t from 'tap';
import { bundledSchemas } from '../../src/schema/bundled.js';
import { check } from '../support/check.js';
import { deployment } from '../support/samples.js';

const SINCE =
  '(only a warning, since Kubernetes 1.36 has it; --kube-version, --schemas or --cluster tells whether yours does)';
const older = { schemas: bundledSchemas('1.33') };

t.test('a field of a newer Kubernetes is a warning, unless an older version is asked for', async (t) => {
  const manifest = deployment({ schedulingGroup: 'elsewhere' }, { schedulingGroup: { podGroupName: 'web' } });
  const elsewhere = 'error spec.template.spec.containers[0].schedulingGroup: undeclared field';
  const field = 'spec.template.spec.schedulingGroup: undeclared field';
  t.strictSame(await check([manifest]), [elsewhere, `warning ${field} ${SINCE}`]);
  t.strictSame(await check([manifest], older), [elsewhere, `error ${field}`]);
});

t.test('the warning names the first version that has the field', async (t) => {
  t.strictSame(await check([deployment({}, { volumes: [{ name: 'a', emptyDir: { mode: 448 } }] })]), [
    `warning spec.template.spec.volumes[0].emptyDir.mode: undeclared field ${SINCE.replace('1.36', '1.37')}`,
  ]);
});

t.test('such a field gets no advice to move it', async (t) => {
  t.strictSame(await check([deployment({ readinessProbe: { httpGet: { port: 80, protocol: 'HTTP2' } } })]), [
    `warning spec.template.spec.containers[0].readinessProbe.httpGet.protocol: undeclared field ${SINCE.replace('1.36', '1.37')}`,
  ]);
});

t.test('a newer kind or API version is a warning too, and is not called clean', async (t) => {
  const named = (apiVersion, kind) => ({ apiVersion, kind, metadata: { name: 'one' } });
  const policy = named('admissionregistration.k8s.io/v1', 'MutatingAdmissionPolicy');
  const warning = `warning apiVersion: the bundled schemas lack this API, so the object was not checked ${SINCE}`;
  const unchecked = 'unchecked (no-schema): no schema for this kind in admissionregistration.k8s.io/v1';
  t.strictSame(await check([policy, named('resource.k8s.io/v1beta2', 'DeviceClass')]), [warning, warning]);
  t.strictSame(await check([policy], older), [unchecked]);
  t.strictSame(await check([policy], { configuration: { rules: { 'unknown-api': 'off' } } }), [unchecked]);
  t.strictSame(await check([named('admissionregistration.k8s.io/v2', 'MutatingAdmissionPolicy')]), [
    unchecked.replace('v1', 'v2'),
  ]);
});
