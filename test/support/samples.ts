import { LAST_APPLIED } from '../../src/manifest/annotations.js';

export const service = (spec = {}, name = 'web') => ({
  apiVersion: 'v1',
  kind: 'Service',
  metadata: { name },
  spec: { ports: [{ port: 80 }], ...spec },
});

export const configMap = (name = 'settings', data = {}) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name },
  data,
});

export const deployment = (container = {}, podSpec = {}) => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name: 'web' },
  spec: {
    selector: { matchLabels: { app: 'web' } },
    template: {
      metadata: { labels: { app: 'web' } },
      spec: { containers: [{ name: 'web', image: 'web', ...container }], ...podSpec },
    },
  },
});

export const text = { type: 'string' };
export const objectOf = (properties, more = {}) => ({ type: 'object', properties, ...more });

/** `versions` maps each version to the schema of its spec. The last is the storage version. */
export const crd = (versions, kind = 'Widget', spec = {}) => ({
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: `${kind.toLowerCase()}s.example.com` },
  spec: {
    group: 'example.com',
    scope: 'Namespaced',
    names: { kind, plural: `${kind.toLowerCase()}s` },
    versions: Object.entries(versions).map(([name, schema], index, all) => ({
      name,
      served: true,
      storage: index === all.length - 1,
      schema: { openAPIV3Schema: objectOf({ spec: schema }) },
    })),
    ...spec,
  },
});

export const widget = (spec, version = 'v1', kind = 'Widget', name = 'one') => ({
  apiVersion: `example.com/${version}`,
  kind,
  metadata: { name },
  spec,
});

export const withMetadata = (object, metadata) => ({
  ...object,
  metadata: { ...object.metadata, ...metadata },
});

export const hook = (object, events) => withMetadata(object, { annotations: { 'helm.sh/hook': events } });

/** The object as a webhook gets it after `kubectl apply` of `written`. */
export const applied = (written, pruned = written) =>
  withMetadata(pruned, {
    annotations: { ...pruned.metadata.annotations, [LAST_APPLIED]: JSON.stringify(written) },
  });

export const stream = (...documents) =>
  documents
    .map((document) => `---\n${typeof document === 'string' ? document : JSON.stringify(document)}\n`)
    .join('');
