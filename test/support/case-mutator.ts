import Fastify from 'fastify';
import { createAuthority, createServingPair } from '../../src/tls/certificates.js';
import { succeed, until } from '../../tools/cluster/processes.js';

/** A mutating webhook on loopback that does what two of the cases ask for. */
export async function startMutator(t) {
  const authority = await createAuthority();
  const app = Fastify({ https: await createServingPair(authority, ['127.0.0.1']) });
  app.post('/', ({ body: { apiVersion, kind, request } }) => {
    const path =
      request.kind.kind === 'Job' ? '/spec/template/spec/nodeSelector/pool' : '/spec/ports/0/protocol';
    const patch = btoa(JSON.stringify([{ op: 'add', path, value: 'TCP' }]));
    return { apiVersion, kind, response: { uid: request.uid, allowed: true, patchType: 'JSONPatch', patch } };
  });
  t.teardown(() => app.close());
  return { url: await app.listen({ host: '127.0.0.1', port: 0 }), caBundle: btoa(authority.cert) };
}

export async function mutateNewJobs(cluster, { namespace, here }, clientConfig, job) {
  const webhook = {
    name: 'pool.example.com',
    clientConfig,
    rules: [{ apiGroups: ['batch'], apiVersions: ['v1'], resources: ['jobs'], operations: ['CREATE'] }],
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': namespace } },
    sideEffects: 'None',
    admissionReviewVersions: ['v1'],
  };
  const type = { apiVersion: 'admissionregistration.k8s.io/v1', kind: 'MutatingWebhookConfiguration' };
  await succeed(cluster.send(['create'], { ...type, metadata: { name: namespace }, webhooks: [webhook] }));
  const tryJob = () => cluster.send(['create', '--dry-run=server', '--output=json', here], job);
  await until('the mutator', async () => (await tryJob()).stdout.includes('"pool"'));
}
