// What docs/coverage.md says of Argo CD. argo-cd.test.ts runs this in a network of its own.
import t from 'tap';
import { tryFlawedObject } from '../../tools/cluster/fieldgate.js';
import { until } from '../../tools/cluster/processes.js';
import { startArgoCd } from '../support/argo-cd.js';
import { clusterFor, protect } from '../support/cluster.js';
import { configMap, service } from '../support/samples.js';

const SELECTOR = { selector: { app: 'web' } };
const [sound, flawed] = [service(SELECTOR), service({ ...SELECTOR, someFake: 1 })];
const DENIAL =
  /^SyncFailed: .*denied the request: Service web: 1 error.*\n {2}spec\.someFake: undeclared field$/;
const READ_ALL_SECRETS = { apiGroups: [''], resources: ['secrets'], verbs: ['get'] };
const role = {
  apiVersion: 'rbac.authorization.k8s.io/v1',
  kind: 'Role',
  metadata: { name: 'reader' },
  rules: [{ ...READ_ALL_SECRETS, resourceName: ['only-this-one'] }],
};

t.setTimeout(600_000);
const cluster = await clusterFor(t);
await protect(t, cluster);
const application = await startArgoCd(t, cluster);

const list = async (kinds, namespace) => (await cluster.get(kinds, `--namespace=${namespace}`)).items;
const kindsIn = async (namespace) => (await list('configmaps,services', namespace)).map(({ kind }) => kind);
const eventsIn = (namespace) =>
  until('an Event', async () => {
    const events = await list('events', namespace);
    return events.length > 0 && events.map(({ reason, message }) => [reason, message.split('\n').at(-1)]);
  });

t.test('a default sync fails for the flawed object, and applies the rest', async (t) => {
  const { commit, sync } = await application('plain');
  t.match(await sync(await commit(configMap(), flawed)), { phase: 'Failed', Service: DENIAL });
  t.strictSame(await kindsIn('plain'), ['ConfigMap']);
  t.strictSame(await eventsIn('plain'), [['FieldgateDenied', '  spec.someFake: undeclared field']]);
  t.equal((await sync(await commit(configMap(), sound))).phase, 'Succeeded');
  t.strictSame(await kindsIn('plain'), ['ConfigMap', 'Service']);
});

t.test('with server-side apply, the API server refuses the field by itself', async (t) => {
  const { commit, sync } = await application('server-side', { syncOptions: ['ServerSideApply=true'] });
  t.match(await sync(await commit(configMap(), flawed)), {
    phase: 'Failed',
    Service: /^SyncFailed: .*\.spec\.someFake: field not declared in schema$/,
  });
  t.strictSame(await kindsIn('server-side'), ['ConfigMap']);
});

t.test('with Replace=true nothing is left to read, and the field is lost', async (t) => {
  const { commit, sync } = await application('replace', { syncOptions: ['Replace=true'] });
  const revision = await commit(flawed);
  t.match(await sync(revision), { phase: 'Succeeded', Service: 'Synced: service/web created' });
  // Until Argo CD's own cache has the Service, it tries to create it again.
  const again = await until('a sync of the live Service', async () => {
    const outcome = await sync(revision);
    return !outcome.Service.includes('already exists') && outcome;
  });
  t.match(again, { phase: 'Succeeded', Service: 'Synced: service/web replaced' });
  t.strictSame(await list('events', 'replace'), []);
});

t.test('a Role is live without its misspelt field, although the sync fails', async (t) => {
  const { commit, sync } = await application('role');
  t.match(await sync(await commit(role)), {
    phase: 'Failed',
    Role: 'rules[0].resourceName: undeclared field',
  });
  t.strictSame(
    (await list('roles', 'role')).map(({ rules }) => rules),
    [[READ_ALL_SECRETS]],
  );
});

t.test('in audit mode only an Event tells, and a rollback to that revision can be denied', async (t) => {
  const { commit, sync } = await application('audit', { labels: { 'fieldgate/mode': 'audit' } });
  const old = await commit(flawed);
  t.strictSame(await sync(old), { phase: 'Succeeded', Service: 'Synced: service/web created' });
  t.strictSame(await eventsIn('audit'), [['FieldgateAudit', '  spec.someFake: undeclared field']]);

  t.equal((await sync(await commit(service({ selector: { app: 'next' } })))).phase, 'Succeeded');
  await cluster.kubectl(['label', 'namespace/audit', 'fieldgate/mode=deny', '--overwrite']);
  await until('deny mode', async () => (await tryFlawedObject(cluster, 'audit')) === 'denied');
  // This is the operation that `argocd app rollback` asks for.
  t.match(await sync(old, { syncStrategy: { apply: {} } }), { phase: 'Failed', Service: DENIAL });
  t.strictSame((await list('services', 'audit'))[0].spec.selector, { app: 'next' });
});
