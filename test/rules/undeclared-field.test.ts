import t from 'tap';
import { check } from '../support/check.js';
import { crd, deployment, objectOf, service, text, widget, withMetadata } from '../support/samples.js';

const KEEP = { 'x-kubernetes-preserve-unknown-fields': true };
const pathsIn = async (schema, spec, crdSpec?) =>
  (await check([crd({ v1: schema }, 'Widget', crdSpec), widget(spec)])).map((line) => line.split(/ |:/)[1]);

t.test('a field counts even when null, or named like a property of every JavaScript object', async (t) => {
  t.strictSame(
    await check([
      service({ someFake: null, selector: null, constructor: 1, ['__proto__']: { type: 'NodePort' } }),
    ]),
    [
      'error spec.someFake: undeclared field',
      'error spec.constructor: undeclared field',
      'error spec.__proto__: undeclared field',
    ],
  );
});

t.test('quantities, int-or-string and raw extensions take their several shapes', async (t) => {
  const container = {
    resources: { limits: { cpu: 0.5, memory: '1Gi' } },
    readinessProbe: { tcpSocket: { port: 'http' } },
  };
  const revision = {
    apiVersion: 'apps/v1',
    kind: 'ControllerRevision',
    metadata: { name: 'a' },
    revision: 1,
    data: { any: { thing: 1 } },
  };
  t.strictSame(await check([deployment(container), revision]), []);
});

t.test('undeclared means what pruning means', async (t) => {
  const closed = objectOf({ a: text });
  t.strictSame(await pathsIn(KEEP, { any: [{ thing: 1 }] }), [], 'kept, with no type');
  t.strictSame(
    await pathsIn(objectOf({ closed }, KEEP), { any: 1, closed: { b: 1 } }),
    ['spec.closed.b'],
    'pruned again below',
  );
  t.strictSame(
    await pathsIn({ type: 'array', items: objectOf({ closed }), ...KEEP }, [{ any: 1, closed: { b: 1 } }]),
    ['spec[0].closed.b'],
  );
  t.strictSame(await pathsIn({ type: 'object' }, { b: 1 }), ['spec.b'], 'a bare object');
  t.strictSame(await pathsIn({ type: 'object', additionalProperties: true }, { a: 1, b: { c: 1 } }), [
    'spec.b.c',
  ]);
  const embedded = { type: 'object', 'x-kubernetes-embedded-resource': true, ...KEEP };
  t.strictSame(
    await pathsIn(embedded, { apiVersion: 'v1', kind: 'Pod', any: 1, metadata: { name: 'a', label: {} } }),
    ['spec.metadata.label'],
  );
  t.strictSame(
    await pathsIn(objectOf({ closed }), { b: 1, closed: { b: 1 } }, { preserveUnknownFields: true }),
    ['spec.preserveUnknownFields'],
    'a legacy CRD prunes nothing, though it can no longer be created',
  );
});

t.test('each hint is given where it is likely right', async (t) => {
  const hintsFor = async (...documents) =>
    (await check(documents)).map((line) => line.replace(/^.*?undeclared field;? ?/, ''));
  t.strictSame(
    await hintsFor(service({ loadBalancerIp: 'a', selectr: {}, session_affinity: 'a', nothingLikeIt: 1 })),
    ['did you mean "loadBalancerIP"?', 'did you mean "selector"?', 'did you mean "sessionAffinity"?', ''],
  );
  t.strictSame(
    await hintsFor(
      deployment(
        { limits: {}, livenessProbe: { httpGet: { port: 80, periodSeconds: 1 } } },
        { securityContext: { capabilities: {} } },
      ),
    ),
    [
      'it belongs under "resources"',
      'it belongs one level up, under "livenessProbe"',
      'it belongs at "spec.template.spec.containers[].securityContext"',
    ],
  );
  t.strictSame(await hintsFor(withMetadata(service(), { spec: { type: 'NodePort' } })), [
    'it belongs at the top level',
  ]);
  t.strictSame(
    await hintsFor(
      crd({ v1: objectOf({ file: text }), v2: objectOf({ files: text }) }),
      widget({ file: 'a' }, 'v2'),
    ),
    ['example.com/v1 declares it; did you mean "files"?'],
  );
});

t.test('a value that YAML took for part of the key is withheld', async (t) => {
  t.strictSame(await check(['apiVersion: v1\nkind: Secret\nmetadata: {name: a, token:hunter2}']), [
    'error metadata.(hidden): undeclared field; the key is hidden, since it may be a piece of a value that needs quotes',
  ]);
});

t.test('maps are emptied in a list that stands for a formatted string, at any depth', async (t) => {
  t.strictSame(await pathsIn(objectOf({ at: { ...text, format: 'date-time' } }), { at: [[{ b: 1 }]] }), [
    'spec.at[0][0].b',
  ]);
});
