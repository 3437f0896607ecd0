import { readFileSync } from 'node:fs';
import Fastify from 'fastify';
import type { ControlPlane } from './control-plane.js';
import { registerWebhook, removeWebhook, startServer } from './fieldgate.js';

/** The reviews that the API server sends to the chart's webhook entries during an action, as it wrote them. */
export async function recordReviews(
  cluster: ControlPlane,
  action: () => Promise<unknown>,
): Promise<string[]> {
  const server = await startServer(cluster.folder, [`--kubeconfig=${cluster.kubeconfig}`]);
  const bodies: string[] = [];
  const relay = Fastify({
    https: { cert: readFileSync(server.certFile), key: readFileSync(server.keyFile) },
  });
  relay.addContentTypeParser('application/json', { parseAs: 'string' }, (_, body, done) => done(null, body));
  relay.post<{ Body: string }>('/validate', async ({ body }) => {
    bodies.push(body);
    return (await server.post(body)).json;
  });
  try {
    await registerWebhook(cluster, {
      ca: server.ca,
      url: await relay.listen({ host: '127.0.0.1', port: 0 }),
    });
    bodies.length = 0;
    await action();
    const recorded = [...bodies];
    await removeWebhook(cluster);
    return recorded;
  } finally {
    await Promise.all([relay.close(), server.stop()]);
  }
}
