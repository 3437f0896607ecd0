// The verdicts are the API server's, which test/e2e/spoilt-values.test.ts asks. These tests are about the words.
import t from 'tap';
import { bundledSchemas } from '../../../src/schema/bundled.js';
import { check } from '../../support/check.js';
import {
  configMap,
  crd,
  deployment,
  objectOf,
  service,
  widget,
  withMetadata,
} from '../../support/samples.js';

const CONTAINER = 'spec.template.spec.containers[0]';
const LABEL = 'at most 63 letters, digits, "-", "_" and ".", with a letter or digit at each end';
const SUBDOMAIN = 'at most 253 characters of a-z, 0-9, "-" and ".", with a letter or digit at each end';

const withSpec = (object, spec) => ({ ...object, spec: { ...object.spec, ...spec } });
const statefulSet = (container, podSpec?, spec?) =>
  withSpec({ ...deployment(container, podSpec), kind: 'StatefulSet' }, spec);
const claim = (name) => ({
  metadata: { name },
  spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
});
const cronJob = (spec) => ({
  apiVersion: 'batch/v1',
  kind: 'CronJob',
  metadata: { name: 'nightly' },
  spec: {
    schedule: '@daily',
    jobTemplate: { spec: { template: deployment({}, { restartPolicy: 'Never' }).spec.template } },
    ...spec,
  },
});
const cureOf = async (object) =>
  (await check([object])).map((line) => line.slice(line.lastIndexOf('; ') + 2));

t.test('a value that the server refuses is an error that says what is demanded, and the cure', async (t) => {
  t.strictSame(await check([deployment({ resources: { limits: { memory: '512MB' } } })]), [
    `error ${CONTAINER}.resources.limits.memory: invalid value; it must be a quantity, such as "500m", "2" or "128Mi"; write "Mi"`,
  ]);
  t.strictSame(await check([service({ ports: [{ port: 80, protocol: 'tcp' }] })]), [
    'error spec.ports[0].protocol: invalid value; it must be one of "SCTP", "TCP", "UDP"; did you mean "TCP"?',
  ]);
  t.strictSame(await check([{ ...configMap('keys', { password: 'hunter2' }), kind: 'Secret' }]), [
    'error data.password: invalid value; it must be base64; use stringData',
  ]);
  t.strictSame(await check([withMetadata(configMap(), { labels: { chart: 'web-1.0+build' } })]), [
    `error metadata.labels.chart: invalid value; it must be ${LABEL}; replace "+" with "_"`,
  ]);
});

t.test('everyday slips get their cure', async (t) => {
  for (const [object, cure] of [
    [configMap('Settings'), 'write it in lower case'],
    [configMap('my_settings'), 'replace "_" with "-"'],
    [configMap('settings-'), 'remove the last character'],
    [deployment({ ports: [{ name: 'prometheus-metrics', containerPort: 80 }] }), 'shorten it'],
    [service({ ports: [{ port: 80, targetPort: '8080' }] }), 'remove the quotes'],
    [
      deployment({}, { volumes: [{ name: 'a', secret: { secretName: 'a', defaultMode: 644 } }] }),
      'octal needs a leading 0',
    ],
    [deployment({ resources: { limits: { CPU: 1 } } }), 'did you mean "cpu"?'],
    [cronJob({ schedule: '0 0 3 * * *' }), 'there is no field for seconds or years'],
    [cronJob({ schedule: '0 3 * * 7' }), 'Sunday is 0'],
    [cronJob({ schedule: 'TZ=UTC 0 3 * * *' }), 'use timeZone'],
    [cronJob({ timeZone: 'Europe/Berln' }), 'did you mean "Europe/Berlin"?'],
  ]) {
    t.strictSame(await cureOf(object), [cure]);
  }
});

t.test('what Go takes for unset, and what any Kubernetes since 1.29 may accept, passes', async (t) => {
  const objects = [
    deployment({ imagePullPolicy: '', ports: [{ containerPort: 80, hostPort: 0, protocol: '' }] }),
    deployment({
      env: [{ name: '1st:value' }],
      volumeMounts: [],
      resources: { requests: { cpu: '1000m' }, limits: { cpu: 1 } },
    }),
    service({}, '1st'),
    cronJob({ timeZone: 'America/Coyhaique' }),
    cronJob({ timeZone: 'Europe/Kyiv' }),
    withMetadata(configMap(), { name: undefined, generateName: 'settings-' }),
    {
      apiVersion: 'rbac.authorization.k8s.io/v1',
      kind: 'ClusterRole',
      metadata: { name: 'Shop:Reader', namespace: 'No Such' },
    },
  ];
  for (const object of objects) t.strictSame(await check([object]), []);
});

t.test('a missing field is one error where the server refuses it, and otherwise a warning', async (t) => {
  t.strictSame(await check([withSpec(deployment({ image: null }), { selector: undefined })]), [
    'error spec.selector: required field is missing',
    `error ${CONTAINER}.image: required field is missing`,
  ]);
  t.strictSame(await check([withMetadata(configMap(), { name: '' })]), [
    'error metadata.name: required field is missing',
  ]);
  t.strictSame(await check([deployment({ env: [null] })]), [
    `error ${CONTAINER}.env[0].name: required field is missing`,
  ]);
  t.strictSame(await check([deployment({}, { securityContext: { sysctls: [{ name: 'a' }] } })]), [
    'warning spec.template.spec.securityContext.sysctls[0].value: required field is missing (only a warning, since the server may accept it)',
  ]);
});

t.test('a rule across fields is named in words', async (t) => {
  t.strictSame(await check([deployment({ volumeMounts: [{ name: 'data', mountPath: '/data' }] })]), [
    `error ${CONTAINER}.volumeMounts[0].name: broken rule: a mount must name one of the pod's volumes`,
  ]);
  t.strictSame(
    await check([deployment({ resources: { requests: { memory: '1025Mi' }, limits: { memory: '1Gi' } } })]),
    [`error ${CONTAINER}.resources.requests.memory: broken rule: a request may not be above its limit`],
  );
  t.strictSame(
    await check([deployment({ livenessProbe: { exec: { command: ['true'] }, grpc: { port: 80 } } })]),
    [
      `error ${CONTAINER}.livenessProbe.grpc: broken rule: a probe may have only one of exec, httpGet, tcpSocket and grpc`,
    ],
  );
  t.strictSame(await check([withSpec(deployment(), { selector: { matchLabels: { app: 'other' } } })]), [
    "error spec.template.metadata.labels: broken rule: the template's labels must match the selector",
  ]);
});

t.test("a custom resource's metadata is held to the same rules", async (t) => {
  const object = withMetadata(widget({}), {
    name: 'One',
    labels: { a: 'b c' },
    finalizers: ['plain', 'plain'],
  });
  t.strictSame(await check([crd({ v1: objectOf({}) }), object]), [
    `error metadata.name: invalid value; it must be ${SUBDOMAIN}; write it in lower case`,
    `error metadata.labels.a: invalid value; it must be ${LABEL}`,
    'warning metadata.finalizers[1]: duplicate entry; item [0] has the same value (only a warning, since the server may accept it)',
  ]);
});

t.test('what the server does not validate in one place passes there', async (t) => {
  const mounting = (name) => ({ volumeMounts: [{ name, mountPath: '/data' }] });
  const labelled = (template) => withMetadata(template, { labels: { a: 'b c' } });
  t.strictSame(await check([cronJob({ jobTemplate: labelled(cronJob({}).spec.jobTemplate) })]), []);
  t.strictSame(
    await check([statefulSet(mounting('data'), {}, { volumeClaimTemplates: [labelled(claim('data'))] })]),
    [],
  );

  const unmounted = withSpec(statefulSet(mounting('data')), { serviceName: 'web' });
  t.strictSame(await check([unmounted], { schemas: bundledSchemas('1.29') }), []);
  t.strictSame(await check([unmounted]), [
    `error ${CONTAINER}.volumeMounts[0].name: broken rule: a mount must name one of the pod's volumes`,
  ]);
});

t.test('sizes that the server bounds', async (t) => {
  const annotated = (bytes) => withMetadata(configMap(), { annotations: { a: 'x'.repeat(bytes - 1) } });
  t.strictSame(await check([annotated(256 * 1024), configMap('full', { a: 'x'.repeat(2 ** 20) })]), []);
  t.strictSame(await check([annotated(256 * 1024 + 1), configMap('over', { a: 'é'.repeat(2 ** 19 + 1) })]), [
    'error metadata.annotations: invalid value; it must hold at most 256 KiB',
    'error data: broken rule: a ConfigMap may hold at most 1 MiB',
  ]);
});
