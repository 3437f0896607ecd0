// Deploys over what is stored already. `before` is installed, `meanwhile` happens, and `after` is judged.
import { succeed, until } from '../../tools/cluster/processes.js';
import {
  configMap,
  crd,
  deployment,
  hook,
  objectOf,
  service,
  text,
  widget,
  withMetadata,
} from './samples.js';

const withSpec = (object, spec) => ({ ...object, spec: { ...object.spec, ...spec } });
const inNamespace = (object, namespace) => withMetadata(object, { namespace });
const OWN = '{{ .Release.Namespace }}';

const labelled = (labels) =>
  withSpec(deployment(), {
    selector: { matchLabels: labels },
    template: { ...deployment().spec.template, metadata: { labels } },
  });
const claimSpec = (storage, more = {}) => ({
  accessModes: ['ReadWriteOnce'],
  resources: { requests: { storage } },
  ...more,
});
export const claim = (storage = '1Gi', more = {}) => ({
  apiVersion: 'v1',
  kind: 'PersistentVolumeClaim',
  metadata: { name: 'data' },
  spec: claimSpec(storage, more),
});
export const statefulSet = (spec = {}, storage = '1Gi') =>
  withSpec(
    { ...deployment(), kind: 'StatefulSet' },
    {
      serviceName: 'web',
      volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: claimSpec(storage) }],
      ...spec,
    },
  );
export const job = (container = {}, spec = {}, labels = {}) => ({
  apiVersion: 'batch/v1',
  kind: 'Job',
  metadata: { name: 'setup' },
  spec: {
    template: {
      metadata: { labels },
      spec: { restartPolicy: 'Never', containers: [{ name: 'run', image: 'tool:1', ...container }] },
    },
    ...spec,
  },
});
export const binding = (name, kind = 'RoleBinding') => ({
  apiVersion: 'rbac.authorization.k8s.io/v1',
  kind,
  metadata: { name: OWN },
  roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name },
});
const mounting = deployment({ volumeMounts: [{ name: 'added', mountPath: '/added' }] });
const external = service({ type: 'ExternalName', externalName: 'shop.example.com' });
const nodePorts = (type, nodePort) => service({ type, ports: [{ port: 80, nodePort }] });

const DEPLOYMENT = '/apis/apps/v1/namespaces/NS/deployments/web';
const CLAIM_STATUS = '/api/v1/namespaces/NS/persistentvolumeclaims/data/status';
const bound = (storage) => (release) =>
  release.patch(CLAIM_STATUS, { status: { phase: 'Bound', capacity: { storage } } });
const adoptable = (object) => (release, cluster) =>
  succeed(
    cluster.send(
      ['create', release.here],
      withMetadata(object, {
        labels: { 'app.kubernetes.io/managed-by': 'Helm' },
        annotations: {
          'meta.helm.sh/release-name': 'shop',
          'meta.helm.sh/release-namespace': release.namespace,
        },
      }),
    ),
  );

/** Stands in for the kubelet: does a hook's work, and marks its Pod as done. */
const hookDoes = (work) => async (release, cluster) => {
  const path = '/api/v1/namespaces/NS/pods/prepare/status';
  await until(
    'the hook',
    async () => (await cluster.api('GET', path.replace('NS', release.namespace))).status === 200,
  );
  await work(release, cluster);
  await release.patch(path, { status: { phase: 'Succeeded' } });
};
/** Gives the namespace's default account, which hooks run as, all rights on a resource. */
const letHooksDo =
  (resource) =>
  async ({ namespace }, cluster) => {
    await succeed(
      cluster.kubectl(['create', 'clusterrole', `hooks-${namespace}`, '--verb=*', `--resource=${resource}`]),
    );
    const grant = [`--clusterrole=hooks-${namespace}`, `--serviceaccount=${namespace}:default`];
    await succeed(cluster.kubectl(['create', 'clusterrolebinding', `hooks-${namespace}`, ...grant]));
  };
const preparing = hook(
  { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'prepare' }, spec: job().spec.template.spec },
  'pre-install,pre-upgrade',
);

export const CRDS = [crd({ v1: objectOf({ size: text, colour: text }, { required: ['size'] }) })];
const tightened = (release, more) =>
  crd({ v1: objectOf({ size: { ...text, ...more }, colour: text }) }, `Tight${release.version[0]}`);

function withLimits({ version }) {
  const definition = crd({ v1: objectOf({ limits: objectOf({ cpu: text }) }) }, `Limited${version[0]}`);
  definition.spec.versions[0].subresources = { status: {} };
  return definition;
}

// `helm4` is given where that Helm differs. `isNew` marks what only a recent Kubernetes accepts.
export const UPGRADES = {
  'nothing changes': {
    before: [statefulSet(), job(), claim(), service(), binding('view')],
    expect: 'passes',
  },
  "a selector's value changes": {
    before: [labelled({ app: 'a' })],
    after: [labelled({ app: 'b' })],
    expect: 'denied',
  },
  'a selector gains a label': {
    before: [labelled({ app: 'a' })],
    after: [labelled({ app: 'a', v: 'b' })],
    expect: 'denied',
  },
  'a selector loses a label': {
    before: [labelled({ app: 'a', v: 'b' })],
    after: [labelled({ app: 'a' })],
    expect: 'denied',
  },
  "a StatefulSet's service changes": {
    before: [statefulSet()],
    after: [statefulSet({ serviceName: 'other' })],
    expect: 'denied',
  },
  "a StatefulSet's default policy is changed": {
    before: [statefulSet()],
    after: [statefulSet({ podManagementPolicy: 'Parallel' })],
    expect: 'denied',
  },
  "a StatefulSet's default policy is spelt out": {
    before: [statefulSet()],
    after: [statefulSet({ podManagementPolicy: 'OrderedReady', replicas: 2 })],
    expect: 'passes',
  },
  'a claim template grows': { before: [statefulSet()], after: [statefulSet({}, '2Gi')], expect: 'denied' },
  'a claim template gives its size in other units': {
    before: [statefulSet()],
    after: [statefulSet({}, '1024Mi')],
    expect: 'passes',
  },
  'a claim grows before it is bound': { before: [claim()], after: [claim('2Gi')], expect: 'denied' },
  "a Job's command gains a word": {
    before: [job({ args: ['a'] })],
    after: [job({ args: ['a', 'b'] })],
    expect: 'denied',
  },
  "a Job's completions change": { before: [job()], after: [job({}, { completions: 2 })], expect: 'denied' },
  'a null is to take a defaulted rollingUpdate away': {
    before: [deployment()],
    after: [withSpec(deployment(), { strategy: { type: 'Recreate', rollingUpdate: null } })],
    expect: 'passes',
    helm4: 'denied',
  },
  'an empty valueFrom is left of a reference': {
    before: [deployment({ env: [{ name: 'A', valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } }] })],
    after: [deployment({ env: [{ name: 'A', valueFrom: {} }] })],
    expect: 'denied',
    helm4: 'passes',
  },
  'a headless Service loses its spec': {
    before: [service({ clusterIP: 'None' })],
    after: [{ ...service(), spec: null }],
    expect: 'passes',
  },
  "a custom resource's map is emptied": {
    first: (release, cluster) => cluster.define(withLimits(release)),
    before: (release) => [widget({ limits: { cpu: '1' } }, 'v1', `Limited${release.version[0]}`)],
    after: (release) => [widget({ limits: {} }, 'v1', `Limited${release.version[0]}`)],
    expect: 'passes',
    helm4: 'denied',
  },
  'a Job with a time to live changes before it has started': {
    before: [job({}, { ttlSecondsAfterFinished: 0 })],
    after: [job({ image: 'tool:2' }, { ttlSecondsAfterFinished: 0 })],
    expect: 'denied',
  },
  "a Job's image changes": { before: [job()], after: [job({ image: 'tool:2' })], expect: 'denied' },
  "a Job's arguments change": {
    before: [job({ args: ['a'] })],
    after: [job({ args: ['b'] })],
    expect: 'missed',
  },
  "a suspended Job's labels change": {
    before: [job({}, { suspend: true })],
    after: [job({}, { suspend: true }, { v: 'b' })],
    expect: 'passes',
  },
  'a Job that was deleted changes': {
    before: [job()],
    meanwhile: (release, cluster) => succeed(cluster.kubectl(['delete', 'job/setup', release.here])),
    after: [job({ image: 'tool:2' })],
    expect: 'passes',
  },
  'an object becomes a hook': {
    before: [labelled({ app: 'a' })],
    after: [hook(labelled({ app: 'b' }), 'pre-upgrade')],
    expect: 'passes',
  },
  'a Service becomes headless': {
    before: [service()],
    after: [service({ clusterIP: 'None' })],
    expect: 'denied',
  },
  'a headless Service becomes a NodePort': {
    before: [service({ clusterIP: 'None' })],
    after: [service({ type: 'NodePort' })],
    expect: 'denied',
  },
  'a headless Service gets an address': {
    before: [service({ clusterIP: 'None' })],
    after: [service({ clusterIP: '127.44.0.99' })],
    expect: 'denied',
  },
  'an ExternalName becomes headless': {
    before: [external],
    after: [service({ type: 'ClusterIP', clusterIP: 'None' })],
    expect: 'passes',
  },
  '"clusterIP: None" is removed': {
    before: [service({ clusterIP: 'None' })],
    after: [service()],
    expect: 'passes',
  },
  'a NodePort becomes a ClusterIP and keeps its node port': {
    before: (release) => [nodePorts('NodePort', 30_000 + Number(release.version[0]))],
    after: (release) => [nodePorts('ClusterIP', 30_000 + Number(release.version[0]))],
    expect: 'passes',
  },
  "a claim's class changes": {
    before: [claim('1Gi', { storageClassName: 'a' })],
    after: [claim('1Gi', { storageClassName: 'b' })],
    expect: 'denied',
  },
  "a claim's class goes from unset to set": {
    before: [claim()],
    after: [claim('1Gi', { storageClassName: 'b' })],
    expect: 'passes',
  },
  'a claim shrinks': {
    before: [claim('2Gi')],
    meanwhile: bound('2Gi'),
    after: [claim('1Gi')],
    expect: 'denied',
  },
  'a claim shrinks to above its capacity': {
    before: [claim('9Gi')],
    meanwhile: bound('1Gi'),
    after: [claim('2Gi')],
    expect: 'passes',
    isNew: true,
  },
  "a binding's role changes": { before: [binding('view')], after: [binding('edit')], expect: 'denied' },
  "a cluster binding's role changes": {
    before: [binding('view', 'ClusterRoleBinding')],
    after: [binding('edit', 'ClusterRoleBinding')],
    expect: 'denied',
  },
  'a hook deletes a StatefulSet first': {
    before: [statefulSet()],
    meanwhile: letHooksDo('statefulsets'),
    during: hookDoes((release, cluster) =>
      succeed(cluster.kubectl(['delete', 'statefulset/web', release.here])),
    ),
    after: [preparing, statefulSet({}, '2Gi')],
    expect: 'passes',
  },

  'an upgrade mounts a volume that nobody has': {
    before: [deployment()],
    after: [mounting],
    expect: 'denied',
  },
  'an upgrade mounts a volume that someone else added': {
    before: [deployment()],
    meanwhile: (release) =>
      release.patch(DEPLOYMENT, {
        spec: { template: { spec: { volumes: [{ name: 'added', emptyDir: {} }] } } },
      }),
    after: [mounting],
    expect: 'passes',
  },
  'an install adopts an object and gives part of it': {
    meanwhile: adoptable(deployment()),
    after: [{ ...deployment(), spec: { minReadySeconds: 2 } }],
    expect: 'passes',
  },
  'an install adopts a custom resource and gives part of it': {
    meanwhile: adoptable(widget({ size: 'a' })),
    after: [widget({ colour: 'red' })],
    expect: 'passes',
  },
  'an install adopts an object and gives it a bad port': {
    meanwhile: adoptable(deployment()),
    after: [deployment({ ports: [{ containerPort: 70_000 }] })],
    expect: 'denied',
  },
  'a value that a later CRD refuses stays as it is': {
    first: (release, cluster) => cluster.define(tightened(release, {})),
    before: (release) => [widget({ size: 'large' }, 'v1', `Tight${release.version[0]}`)],
    meanwhile: (release, cluster) => cluster.define(tightened(release, { maxLength: 1 })),
    after: (release) => [widget({ size: 'large', colour: 'red' }, 'v1', `Tight${release.version[0]}`)],
    expect: 'passes',
    isNew: true,
  },
  'a gate drops a bad value first': {
    after: [
      statefulSet({ updateStrategy: { type: 'RollingUpdate', rollingUpdate: { maxUnavailable: -1 } } }),
    ],
    expect: 'passes',
  },
  'Helm overwrites a bad label of its own': {
    after: [withMetadata(configMap(), { labels: { 'app.kubernetes.io/managed-by': 'not a label' } })],
    expect: 'passes',
  },

  'a namespace does not exist': { after: [inNamespace(configMap(), 'nowhere')], expect: 'denied' },
  'a namespace is in the release': {
    after: [
      { apiVersion: 'v1', kind: 'Namespace', metadata: { name: `${OWN}-own` } },
      inNamespace(configMap(), `${OWN}-own`),
    ],
    expect: 'passes',
  },
  'a hook needs a namespace that comes later': {
    after: [
      { apiVersion: 'v1', kind: 'Namespace', metadata: { name: `${OWN}-own` } },
      hook(inNamespace(configMap(), `${OWN}-own`), 'pre-install'),
    ],
    expect: 'denied',
  },
  'a namespace is in crds/': {
    files: (release) => ({
      'crds/namespace.yaml': {
        apiVersion: 'v1',
        kind: 'Namespace',
        metadata: { name: `${release.namespace}-own` },
      },
    }),
    after: [inNamespace(configMap(), `${OWN}-own`)],
    expect: 'passes',
  },
  'a hook makes a namespace': {
    meanwhile: letHooksDo('namespaces'),
    during: hookDoes((release, cluster) => cluster.namespace(`${release.namespace}-own`)),
    after: [preparing, inNamespace(configMap(), `${OWN}-own`)],
    expect: 'passes',
  },
  'a cluster-scoped object names a namespace': {
    after: [inNamespace(binding('view', 'ClusterRoleBinding'), 'nowhere')],
    expect: 'passes',
  },
  'a hook has only generateName': {
    after: [
      {
        ...configMap(),
        metadata: {
          generateName: 'setup-',
          // Under any other policy Helm tries to delete it by a name that it does not have.
          annotations: { 'helm.sh/hook': 'pre-install', 'helm.sh/hook-delete-policy': 'hook-failed' },
        },
      },
    ],
    expect: 'passes',
    helm4: 'missed',
  },
  'an install gives an object twice': {
    after: [configMap(), configMap('settings', { a: 'b' })],
    expect: 'denied',
    helm4: 'passes',
  },
  'an install gives the same Service twice': {
    after: [service(), service()],
    expect: 'denied',
    helm4: 'passes',
  },
  'an install adopts an object that it gives twice': {
    meanwhile: adoptable(service()),
    after: [service(), service()],
    expect: 'passes',
  },
  'an upgrade gives an object twice': {
    before: [configMap()],
    after: [configMap(), configMap()],
    expect: 'passes',
  },
  'a hook is named like an object': {
    after: [configMap(), hook(configMap(), 'post-install')],
    expect: 'passes',
  },
  'a custom kind is in lower case': { after: [widget({ size: 'a' }, 'v1', 'widget')], expect: 'denied' },
};
