import { gzipSync } from 'node:zlib';
import t from 'tap';
import { LAST_APPLIED } from '../../src/manifest/annotations.js';
import { fieldgate } from '../../tools/cluster/fieldgate.js';
import { freePort, until } from '../../tools/cluster/processes.js';
import { recordOf, releaseOf, reviewOf } from '../../tools/releases.js';
import { clusterFor, protect } from '../support/cluster.js';
import { needsCluster } from '../support/needs.js';
import {
  applied,
  configMap,
  crd,
  deployment,
  objectOf,
  service,
  stream,
  widget,
  withMetadata,
} from '../support/samples.js';

const MARKER = 'hunter2marker';
const HOSTILE = 'a\nb\r"c\'\u001b[31m\u009b\u202e<x>](y)\u0000';
const head = 'apiVersion: v1\nkind: Secret\nmetadata: {name: broken}\n';

const BROKEN = [
  `${head}stringData: {a: "${MARKER}`,
  `${head}stringData: {a: *${MARKER}}`,
  `${head}stringData:\n\ta: ${MARKER}`,
  `${head}stringData: {a: !${MARKER}!x y}`,
  `${head}stringData: ${MARKER}: ${MARKER}`,
  MARKER,
];

const podWith = (name, ...env) =>
  `apiVersion: v1\nkind: Pod\nmetadata: {name: ${name}}\nspec:\n  containers:\n  - name: a\n    image: a\n    env:\n    - ${env.join('\n    - ')}`;

const FLAWED = [
  {
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: 's' },
    stringData: { a: MARKER, b: [MARKER] },
    dta: { a: MARKER },
  },
  `${head}stringData: {a: ${MARKER}, a: ${MARKER}}\nextra: {}\ntype: Opaque`,
  'apiVersion: v1\nkind: Pod\nmetadata: {name: p}\nspec: {containers: [{name: a, env: [{name: A, value:hunter2marker}]}]}',
  podWith('q', `{name: A, value: abc,${MARKER},${MARKER}}`, `{name: B, value: abc,${MARKER}==}`),
  podWith('r', `name: A\n      value:${MARKER}: x`, `name: B\n      DSN=db://u:${MARKER}@h: 5432`),
  deployment({ env: [{ name: MARKER }, { name: MARKER }], ports: MARKER }),
  crd({ v1: objectOf({ a: { type: 'string', enum: ['x'] }, b: { type: 'string', pattern: '^x$' } }) }),
  widget({ a: MARKER, b: MARKER }),
  service({ [HOSTILE]: MARKER }, HOSTILE),
];

t.test('no value reaches any output, and names stay text', await needsCluster(), async (t) => {
  const cluster = await clusterFor(t);
  const metricsPort = await freePort();
  const server = await protect(t, cluster, ['--log-level=trace', `--metrics-port=${metricsPort}`]);
  const manifest = stream(...BROKEN, ...FLAWED);
  const chart = {
    metadata: { name: 'web', version: '1' },
    templates: [{ name: 'templates/a.yaml', data: btoa('{{ .Values.used }}') }],
  };
  const release = (namespace, status = 'pending-install') =>
    releaseOf(manifest, {
      namespace,
      chart,
      config: { unused: MARKER, [`${MARKER}+`]: '=' },
      info: { status },
    });
  await cluster.namespace('audit', { 'fieldgate/mode': 'audit' });

  const outputs = {};
  const messages = [];
  for (const namespace of ['default', 'audit']) {
    const objects = [
      recordOf(release(namespace)),
      recordOf(release(namespace), gzipSync(`{"manifest": ${MARKER}`)),
      recordOf(release(namespace), gzipSync(JSON.stringify({ name: 'a', info: MARKER }))),
      withMetadata(configMap(), { annotations: { [LAST_APPLIED]: `{"data": ${MARKER}` } }),
      applied({ ...configMap('other'), [HOSTILE]: MARKER, [MARKER]: null }, configMap('other')),
    ].map((object, index) =>
      withMetadata(object, { namespace, ...(object.type && { name: `record-${index}` }) }),
    );
    for (const object of objects) {
      const response = await server.review(reviewOf(object));
      t.ok(response.status ?? response.warnings);
      messages.push(...(response.status?.message.split('\n') ?? []), ...(response.warnings ?? []));
      await cluster.api('POST', `/api/v1/namespaces/${namespace}/${object.kind.toLowerCase()}s`, object);
    }
  }
  outputs.responses = messages.join('\n');
  t.strictSame(
    messages.filter((line) => /^b/.test(line)),
    [],
    'a newline in a name starts no line',
  );
  outputs.refusals =
    (await server.post(`{"request": ${MARKER}`)).text + (await server.post({ kind: MARKER })).text;
  outputs.events = await until('the Events', async () => {
    const { items } = await cluster.get('events', '--all-namespaces');
    const texts = items
      .filter(({ source }) => source.component === 'fieldgate')
      .map(({ message }) => message);
    return texts.length >= 4 && texts.join('\n');
  });
  outputs.metrics = await (await fetch(`http://127.0.0.1:${metricsPort}/metrics`)).text();
  outputs.log = server.output.stdout + server.output.stderr;

  await cluster.api('POST', '/api/v1/namespaces/default/secrets', recordOf(release('default', 'deployed')));
  for (const format of ['text', 'json', 'sarif', 'junit', 'exemptions']) {
    const runs = [fieldgate(['scan', `--kubeconfig=${cluster.kubeconfig}`, `--output=${format}`])];
    if (format !== 'exemptions')
      runs.push(fieldgate(['check', '-', `--output=${format}`], { input: manifest }));
    for (const [index, { stdout, stderr }] of (await Promise.all(runs)).entries()) {
      t.match(stdout, 'dta');
      outputs[`${['scan', 'check'][index]} as ${format}`] = stdout + stderr;
    }
  }

  for (const [name, output] of Object.entries(outputs)) {
    t.notMatch(output, new RegExp(`${MARKER}|${btoa(MARKER).slice(0, 16)}`), `no value in ${name}`);
    t.notMatch(output.replaceAll('\n', ''), /[\p{Cc}\p{Cf}]/u, `no control character in ${name}`);
  }
  t.notMatch(outputs['check as junit'], '<x>');
  t.notMatch(outputs['check as sarif'], '](');
});
