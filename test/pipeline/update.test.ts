// What an upgrade meets, with a cluster that is only plain data. `test/e2e/cases.test.ts` has the real one.
import * as fc from 'fast-check';
import t from 'tap';
import { toPolicy } from '../../src/configuration/policy.js';
import { checkSet } from '../../src/pipeline/pipeline.js';
import { readRelease } from '../../src/pipeline/read.js';
import { defineCrd, openCrd } from '../../src/schema/crd.js';
import { UnavailableError } from '../../src/schema/kind.js';
import { releaseOf } from '../../tools/releases.js';
import { builtins, linesOf } from '../support/check.js';
import { SEED } from '../support/random.js';
import {
  configMap,
  crd,
  deployment,
  hook,
  objectOf,
  service,
  stream,
  text,
  widget,
  withMetadata,
} from '../support/samples.js';
import { claim, job, statefulSet } from '../support/upgrades.js';

const RELEASE = { 'meta.helm.sh/release-name': 'shop', 'meta.helm.sh/release-namespace': 'default' };
const refused = () => Promise.reject(new UnavailableError('403'));

/** An object as Helm has left it. `spec` is what Helm owns of its spec, as in managedFields. */
const storedBy = (object, spec = {}, operation = 'Update', ...others) => {
  const fieldsV1 = {
    'f:metadata': { 'f:annotations': { 'f:meta.helm.sh/release-name': {} } },
    'f:spec': spec,
  };
  const managedFields = [{ manager: 'helm', operation, apiVersion: object.apiVersion, fieldsV1 }, ...others];
  const labels = { 'app.kubernetes.io/managed-by': 'Helm' };
  return withMetadata(object, { namespace: 'default', labels, annotations: RELEASE, managedFields });
};

async function upgrade(
  documents,
  stored,
  { view = {}, record = {}, manager = 'Helm', schemas = builtins, ...more } = {},
) {
  const release = releaseOf(stream(...documents), { info: { status: 'pending-upgrade' }, ...record });
  const set = readRelease(release, more.operation ?? 'upgrade', 'default', { engine: 'helm', manager });
  const cluster = {
    mutators: async () => [],
    stored: async ({ kind }) => (kind === stored?.kind ? stored : undefined),
    ...view,
  };
  const setting = { policy: toPolicy(more.configuration ?? {}), schemas, cluster, readsEnd: more.readsEnd };
  return linesOf(await checkSet({ ...set, requester: { username: 'deployer' } }, setting));
}
const reasons = async (...args) =>
  (await upgrade(...args)).map(
    (line) => /only a warning, since (.*)\)$/.exec(line)?.[1] ?? line.split(' ')[0],
  );

t.test('a frozen field that is taken away denies only where the last manifest surely had it', async (t) => {
  const parallel = statefulSet({ podManagementPolicy: 'Parallel' });
  const stored = storedBy(parallel, { 'f:podManagementPolicy': {} });
  const older = withMetadata(stored, { creationTimestamp: '2020-01-01T00:00:00Z' });
  const record = { info: { status: 'pending-upgrade', first_deployed: '2021-01-01T00:00:00.5Z' } };
  t.strictSame(await reasons([statefulSet()], stored), ['error']);
  t.strictSame(await reasons([statefulSet()], older, { record }), [
    'it depends on what the last manifest had',
  ]);
  t.strictSame(await reasons([statefulSet()], parallel), [], 'after a restore');
  t.strictSame(
    await reasons([statefulSet()], stored, { manager: 'helm-controller' }),
    [],
    'under another installer',
  );
});

t.test('a Job that may soon be gone draws only a warning', async (t) => {
  const meet = async (ttlSecondsAfterFinished, status) =>
    (
      await reasons([job({ image: 'tool:2' })], { ...storedBy(job({}, { ttlSecondsAfterFinished })), status })
    )[0] === 'error';
  const [startTime, day] = [new Date().toISOString(), 86_400];
  const endedAt = (lastTransitionTime) => ({
    startTime,
    conditions: [{ type: 'Complete', lastTransitionTime }],
  });
  t.strictSame(
    [
      await meet(0, { startTime }),
      await meet(60, endedAt(startTime)),
      await meet(day, endedAt('2020-01-01T00:00:00Z')),
    ],
    [false, false, false],
  );
  t.strictSame(
    [
      await meet(undefined, endedAt(startTime)),
      await meet(day, endedAt(startTime)),
      await meet(day, { startTime }),
    ],
    [true, true, true],
  );
});

t.test('the advice for a frozen field costs no data, and names an outage', async (t) => {
  const hint = async (object, old) => (await upgrade([object], storedBy(old)))[0].split('stored object; ')[1];
  t.equal(
    await hint(claim('1Gi', { storageClassName: 'b' }), claim('1Gi', { storageClassName: 'a' })),
    'keep it, or add a claim under a new name and copy the data before this one leaves the release',
  );
  t.match(
    await hint(statefulSet({ serviceName: 'b' }), statefulSet()),
    'kubectl delete statefulset --cascade=orphan',
  );
  t.match(
    await hint(service({ clusterIP: 'None' }), service({ clusterIP: '10.0.0.1' })),
    'drops its traffic',
  );
});

t.test('a conflict is a warning that may be raised, and Flux forces it', async (t) => {
  const rival = {
    manager: 'kubectl',
    operation: 'Update',
    subresource: 'scale',
    fieldsV1: { 'f:spec': { 'f:replicas': {} } },
  };
  const stored = storedBy(statefulSet({ replicas: 3 }), {}, 'Apply', rival);
  const record = { apply_method: 'ssa' };
  const meet = (replicas, more?) => upgrade([statefulSet({ replicas })], stored, { record, ...more });
  t.strictSame(await meet(1), [
    'warning spec.replicas: server-side apply will conflict with the manager "kubectl"; take it out of the chart, set it to the stored value, or overwrite it with --force-conflicts',
  ]);
  t.strictSame(
    [await meet(3), await meet(undefined), await meet(1, { manager: 'helm-controller' })],
    [[], [], []],
  );
  t.match(await meet(1, { configuration: { rules: { 'field-conflict': 'error' } } }), [/^error /]);
});

t.test('no verdict depends on a stored env value, command or argument', async (t) => {
  const withSecret = (value) => job({ env: [{ name: 'A', value }], command: [value], args: [value] });
  t.strictSame(await upgrade([withSecret('guess')], storedBy(withSecret('secret'))), []);
  t.strictSame(
    await reasons([job({ args: ['a', 'b'] })], storedBy(job({ args: ['a'] }))),
    ['error'],
    'their number counts',
  );
});

t.test("a release's own CRD cannot be used to confirm a guess at a stored value", async (t) => {
  const installed = {
    ...(await openCrd(defineCrd(crd({ v1: objectOf({ token: text, size: text }) })), builtins)),
    generation: 1,
  };
  const schemas = { lookup: (type) => builtins.lookup(type) ?? installed };
  const probes = [
    (guess) => [objectOf({ token: { ...text, maxLength: 1 } }), { token: guess }],
    (guess) => [
      objectOf(
        { token: text, size: text },
        {
          'x-kubernetes-validations': [
            { rule: `has(self.token) && self.token == '${guess}'`, message: 'no' },
          ],
        },
      ),
      { size: 'a' },
    ],
    (guess) => [
      objectOf({ token: { ...text, default: guess }, size: text }, { minProperties: 3 }),
      { size: 'a' },
    ],
  ];
  for (const probe of probes) {
    const answer = (guess) => {
      const [schema, spec] = probe(guess);
      return upgrade([crd({ v1: schema }), widget(spec)], storedBy(widget({ token: 'secret' })), { schemas });
    };
    t.strictSame(await answer('secret'), await answer('guess'));
    t.equal((await answer('guess')).length, 1);
  }
});

t.test('no message names a key that only the stored object has', async (t) => {
  const stored = storedBy(job({}, {}, { hunter2: 'a' }), {
    'f:template': { 'f:metadata': { 'f:labels': { 'f:hunter2': {} } } },
  });
  t.match(await upgrade([job()], stored), [/^error spec\.template\.metadata\.labels: immutable field/]);
});

t.test('odd managedFields never deny a sound upgrade, and never end the check', async (t) => {
  const key = fc.constantFrom(
    '.',
    'f:spec',
    'f:template',
    'f:containers',
    'f:ports',
    'k:{"name":"web"}',
    'k:{',
    'v:1',
    'i:0',
    '__proto__',
  );
  const { fields } = fc.letrec((tie) => ({
    fields: fc.oneof({ maxDepth: 6 }, fc.jsonValue({ maxDepth: 1 }), fc.dictionary(key, tie('fields'))),
  }));
  for (const [index, odd] of (await fc.sample(fields, { seed: SEED, numRuns: 200 })).entries()) {
    const stored = storedBy(deployment(), odd, index % 3 ? 'Apply' : 'Update', odd, {
      manager: odd,
      fieldsV1: odd,
    });
    const lines = await upgrade([deployment()], stored, {
      record: { apply_method: index % 2 ? 'ssa' : 'csa' },
    });
    if (lines.length > 0) t.fail(`${JSON.stringify(odd)}: ${lines}`);
  }
  const deep = Array.from({ length: 50_000 }).reduce((inner) => ({ a: inner }), {});
  t.match(await upgrade([deployment()], { ...deployment(), status: deep }), [
    /^warning a rule was not checked: the stored object/,
  ]);
});

t.test('a hook casts doubt only if it may delete the object', async (t) => {
  const migration = (pod = {}) =>
    hook(job({}, { template: { spec: { ...job().spec.template.spec, ...pod } } }), 'pre-upgrade');
  const meet = (pod, isAllowed, ...more) =>
    reasons([...more, migration(pod), statefulSet({ serviceName: 'b' })], storedBy(statefulSet()), {
      view: {
        isAllowed: (access) => (access.user === 'deployer' ? Promise.resolve(true) : isAllowed(access)),
      },
    });
  const [never, prepares] = [async () => false, ['a hook may prepare the way']];
  const mayDelete = async ({ user, groups, resourceAttributes: { verb, name } }) =>
    user === 'system:serviceaccount:default:mover' &&
    groups.length === 3 &&
    verb === 'delete' &&
    name === 'web';
  const role = (verbs) =>
    withMetadata(
      {
        apiVersion: 'rbac.authorization.k8s.io/v1',
        kind: 'Role',
        rules: [{ apiGroups: ['apps'], resources: ['statefulsets'], verbs }],
      },
      { name: 'a', annotations: { 'helm.sh/hook': 'pre-upgrade', 'helm.sh/hook-weight': '-1' } },
    );
  t.strictSame(await meet({}, mayDelete), ['error']);
  t.strictSame(await meet({ serviceAccountName: 'mover' }, mayDelete), prepares);
  t.strictSame(await meet({}, refused), prepares);
  t.strictSame(await meet({ volumes: [{ name: 'a', secret: { secretName: 'a' } }] }, never), prepares);
  t.strictSame(await meet({}, never, role(['delete'])), prepares);
  t.strictSame(await meet({}, never, role(['get'])), ['error']);
});

t.test('a mutator casts doubt only if its operations and selectors match', async (t) => {
  const meet = async (operations, more = {}) => {
    const mutators = async () => [
      { configuration: 'm', rules: [{ apiGroups: [''], resources: ['services'], operations }], ...more },
    ];
    const view = { mutators, namespaceLabels: async () => ({ team: 'shop' }) };
    return (await reasons([service({ ports: [{ port: 70_000 }] })], undefined, { view }))[0] !== 'error';
  };
  const selector = (key, operator, ...values) => ({ matchExpressions: [{ key, operator, values }] });
  t.strictSame([await meet(['CREATE']), await meet(['UPDATE']), await meet(undefined)], [true, false, true]);
  t.ok(await meet(['*'], { namespaceSelector: { matchLabels: { team: 'shop' } } }));
  t.notOk(await meet(['*'], { namespaceSelector: selector('team', 'NotIn', 'shop') }));
  t.notOk(await meet(['*'], { namespaceSelector: selector('kubernetes.io/metadata.name', 'In', 'other') }));
  t.ok(await meet(['*'], { objectSelector: selector('app.kubernetes.io/managed-by', 'Exists') }));
  t.notOk(await meet(['*'], { objectSelector: selector('inject', 'Exists') }));
});

t.test('a write is forbidden only where it is certain to be made', async (t) => {
  const meet = (verbs, object, stored, more = {}) =>
    reasons([object], stored, {
      view: { isAllowed: async ({ resourceAttributes }) => verbs.includes(resourceAttributes.verb) },
      ...more,
    });
  const [stored, other] = [storedBy(service()), service({ type: 'NodePort' })];
  t.strictSame(await meet(['patch'], service(), undefined), ['error']);
  t.strictSame(await meet([], service(), stored), []);
  t.strictSame(await meet([], service(), stored, { record: { apply_method: 'ssa' } }), ['error']);
  t.strictSame(await meet(['create'], other, stored), ['error']);
  t.strictSame(await meet(['update'], other, stored), ['--force gets past it']);
  t.strictSame(await meet([], configMap(), undefined), [
    'it depends on the stored object: fieldgate does not read it',
  ]);
  t.strictSame(
    await meet([], service(), undefined, { manager: 'operator' }),
    [],
    'it may write as another user',
  );
});

t.test('one review shows that a deployer may do everything, and a failed one is one warning', async (t) => {
  let reviews = 0;
  const objects = [service(), configMap(), deployment()];
  t.strictSame(
    [await upgrade(objects, undefined, { view: { isAllowed: async () => ++reviews > 0 } }), reviews],
    [[], 1],
  );
  t.strictSame(await upgrade(objects, undefined, { view: { isAllowed: refused } }), [
    "warning a rule was not checked: the deployer's rights cannot be read: 403",
  ]);
});

t.test('a namespace that was not read is not called missing', async (t) => {
  const meet = (namespace, namespaceLabels) =>
    upgrade([withMetadata(configMap(), { namespace })], undefined, { view: { namespaceLabels } });
  t.match(await meet('shop', async () => undefined), [
    /^error metadata.namespace: the namespace does not exist/,
  ]);
  t.strictSame(await meet('shop', refused), [
    'warning metadata.namespace: a rule was not checked: the namespace cannot be read: 403',
  ]);
  t.strictSame([await meet('shop', async () => ({})), await meet('kube-system', refused)], [[], []]);
});

t.test('what is certain is denied though no question is ever answered', async (t) => {
  const never = () => new Promise(() => undefined);
  const view = { stored: never, isAllowed: never, mutators: never };
  const schemas = { lookup: builtins.lookup, reread: never };
  const [first] = await upgrade([service({ someFake: 1 })], undefined, {
    view,
    schemas,
    readsEnd: Date.now(),
  });
  t.equal(first, 'error spec.someFake: undeclared field');
});

t.test('on a cluster newer than the tables, only decoding and the schema deny', async (t) => {
  const schemas = {
    lookup: (type) => ({ ...builtins.lookup(type), server: { version: '1.99', gates: {} } }),
  };
  const flawed = service({ ports: [{ port: 70_000, protocol: 'tcp', nodePort: 'a' }] });
  t.match(await reasons([flawed], undefined, { schemas }), [
    /^the cluster is newer than Kubernetes 1\.\d\d, which/,
    'error',
    'error',
  ]);
});

t.test("a denial says that a subchart's CRDs may need applying first", async (t) => {
  const installed = {
    ...(await openCrd(defineCrd(crd({ v1: objectOf({ size: text }) })), builtins)),
    generation: 1,
  };
  const schemas = { lookup: (type) => builtins.lookup(type) ?? installed };
  const record = { chart: { metadata: { name: 'web', dependencies: [{ name: 'crds' }] } } };
  t.strictSame(await upgrade([widget({ tier: 'a' })], undefined, { schemas, record }), [
    "error spec.tier: undeclared field; if it is new in a subchart's crds/, apply those CRDs first, since Helm never upgrades one",
  ]);
  t.strictSame(await upgrade([widget({ tier: 'a' })], undefined, { schemas }), [
    'error spec.tier: undeclared field',
  ]);
});
