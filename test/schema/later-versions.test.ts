import t from 'tap';
import { bundledSchemas, readBundle } from '../../src/schema/bundled.js';
import { DEFAULT_KUBE_VERSION, KUBE_VERSIONS } from '../../src/schema/kube-versions.js';
import { LATER_VERSIONS } from '../../src/schema/later-versions.js';
import { check } from '../support/check.js';
import { deployment } from '../support/samples.js';

const TOLERATED = '(only a warning, since the server may accept it)';
const POD = 'spec.template.spec';
const on = (version, ...objects) => check(objects, { schemas: bundledSchemas(version) });
const dropped = (path, gate) =>
  `warning ${path}: the cluster drops this field, since its feature gate ${gate} is off`;

t.test('the changes name only what the default version has', async (t) => {
  const { components } = readBundle(DEFAULT_KUBE_VERSION);
  t.strictSame(
    LATER_VERSIONS.map(({ version }) => version),
    KUBE_VERSIONS.slice(KUBE_VERSIONS.indexOf(DEFAULT_KUBE_VERSION) + 1),
  );
  const changed = LATER_VERSIONS.flatMap(({ fields, values }) => Object.keys({ ...fields, ...values }));
  const referred = [...JSON.stringify(LATER_VERSIONS).matchAll(/"ref":"(.*?)"/g)].map(([, name]) => name);
  t.strictSame(
    [...changed, ...referred].filter((name) => !components[name]),
    [],
  );
});

t.test('a field is declared from the version that adds it to the one that removes it', async (t) => {
  const manifest = deployment({}, { workloadRef: { name: 'a', podGroup: 'b' } });
  const path = `${POD}.workloadRef`;
  t.strictSame(await on('1.33', manifest), [`error ${path}: undeclared field`]);
  t.strictSame(await on('1.35', manifest), [dropped(path, 'GenericWorkload')]);
  t.strictSame(await on('1.36', manifest), [`error ${path}: undeclared field`]);
});

t.test('a new kind is checked like any other', async (t) => {
  const bundle = (spec) => ({
    apiVersion: 'certificates.k8s.io/v1',
    kind: 'ClusterTrustBundle',
    metadata: { name: 'a' },
    spec,
  });
  t.strictSame(await on('1.37', bundle({ trustBundle: 'a' })), []);
  t.strictSame(await on('1.37', bundle({ trustBundle: 'a', signername: 'b' })), [
    'error spec.signername: undeclared field; did you mean "signerName"?',
  ]);
  t.strictSame(await on('1.36', bundle({ trustBundle: 'a' })), [
    'unchecked (no-schema): no schema for this kind in certificates.k8s.io/v1',
  ]);
});

t.test(
  'a field is kept once its gate is on by default, and the default version says when that is',
  async (t) => {
    const manifest = deployment({}, { hostnameOverride: 'a' });
    t.strictSame(await on('1.35', manifest), []);
    t.strictSame(await on('1.34', manifest), [
      `${dropped(`${POD}.hostnameOverride`, 'HostnameOverride')}; it is on by default from Kubernetes 1.35, which --kube-version can name`,
    ]);
  },
);

t.test(
  'a value that needs a newer version or a gate is an error only where no gate can allow it',
  async (t) => {
    const manifest = deployment({}, { tolerations: [{ key: 'a', operator: 'Gt', value: '1' }] });
    const invalid = `${POD}.tolerations[0].operator: invalid value; it must be`;
    const gate = 'feature gate TaintTolerationComparisonOperators';
    t.strictSame(await on('1.33', manifest), [`error ${invalid} one of "Equal", "Exists"`]);
    t.strictSame(await on('1.34', manifest), [
      `warning ${invalid} one of "Equal", "Exists"; Kubernetes 1.35 takes this value with the ${gate} ${TOLERATED}`,
    ]);
    t.strictSame(await on('1.35', manifest), [
      `warning ${invalid} another value while the ${gate} is off ${TOLERATED}`,
    ]);
  },
);
