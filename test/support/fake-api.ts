import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer, request as httpsRequest } from 'node:https';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { text } from 'node:stream/consumers';
import { pino } from 'pino';
import { connect } from '../../src/client/api.js';
import { createAuthority, createServingPair } from '../../src/tls/certificates.js';
import { scratchFolder } from './scratch.js';

const authority = await createAuthority();
const servingPair = await createServingPair(authority, ['127.0.0.1']);

/** An API server on loopback that answers what a test tells it to, and 404 to the rest, unless it stands before a real one. */
export async function fakeApi(t, { silenceMs = 5000, before = undefined } = {}) {
  const routes = new Map();
  const requests = [];
  let intercept = () => undefined;

  const server = createServer(servingPair, async (incoming, response) => {
    const { pathname: path, searchParams } = new URL(incoming.url, 'https://127.0.0.1');
    const { method, headers } = incoming;
    const request = {
      method,
      path,
      query: Object.fromEntries(searchParams),
      headers,
      port: incoming.socket.remotePort,
    };
    request.body = await text(incoming);
    requests.push(request);
    const refusal = await intercept(request);
    if (refusal === 'silence') return;
    if (refusal === 'reset') return response.destroy();
    if (refusal === undefined && before !== undefined)
      return forward(before, incoming.url, request, response);
    const route = refusal === undefined ? routes.get(path) : undefined;
    const body = typeof route === 'function' ? route(request, response) : route;
    if (response.headersSent) return;
    response.writeHead(refusal?.status ?? (body === undefined ? 404 : 200), refusal?.headers);
    response.end(JSON.stringify(body ?? { kind: 'Status', message: 'refused' }));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');

  const stopping = new AbortController();
  t.teardown(() => {
    stopping.abort();
    server.close().closeAllConnections();
  });
  const url = `https://127.0.0.1:${server.address().port}`;
  const cluster = { server: url, 'certificate-authority-data': btoa(authority.cert) };
  const kubeconfig = join(scratchFolder(t), 'kubeconfig');
  writeFileSync(kubeconfig, JSON.stringify(kubeconfigOf('fake', cluster, { token: 'token' })));
  const api = connect(kubeconfig, silenceMs);

  return {
    url,
    cluster,
    kubeconfig,
    api,
    connection: { api, signal: stopping.signal, log: pino({ enabled: false }) },
    requests,
    /** The body may be a function of the request. */
    serve: (path, body) => void routes.set(path, body),
    /** The function sees each request first, and may take its time, or give `{ status, headers }`, 'silence' or 'reset'. */
    intercept: (decide = () => undefined) => void (intercept = decide),
    collection: (path, objects = []) => collection(routes, path, objects),
  };
}

export const kubeconfigOf = (name, cluster, user) => ({
  apiVersion: 'v1',
  kind: 'Config',
  clusters: [{ name, cluster }],
  users: [{ name, user }],
  contexts: [{ name, context: { cluster: name, user: name } }],
  'current-context': name,
});

function forward({ kubeconfig, port }, path, { method, headers, body }, response) {
  const { clusters, users } = JSON.parse(readFileSync(kubeconfig, 'utf8'));
  const ca = readFileSync(clusters[0].cluster['certificate-authority']);
  const signed = { ...headers, authorization: `Bearer ${users[0].user.token}` };
  httpsRequest({ host: '127.0.0.1', port, path, method, headers: signed, ca }, (answer) => {
    // The client has given up.
    if (response.destroyed) return answer.resume();
    response.writeHead(answer.statusCode, answer.headers).flushHeaders();
    pipeline(answer, response, () => undefined);
  })
    .on('error', () => response.destroy())
    .end(body);
}

/** Serves get, list and watch. */
function collection(routes, path, objects) {
  const items = new Map();
  const watchers = new Set();
  const history = [];
  let oldest = 0;
  const write = (response, event) => response.write(`${JSON.stringify(event)}\n`);
  const record = (type, { metadata, ...rest }) => {
    const object = { ...rest, metadata: { ...metadata, resourceVersion: String(history.length + 1) } };
    history.push({ type, object });
    if (type === 'DELETED') items.delete(metadata.name);
    else items.set(metadata.name, object);
    routes.set(`${path}/${metadata.name}`, items.get(metadata.name));
    for (const watcher of watchers) write(watcher, { type, object });
  };
  const put = (object) => record(items.has(object.metadata.name) ? 'MODIFIED' : 'ADDED', object);
  objects.forEach(put);

  routes.set(path, ({ query }, response) => {
    if (query.watch === undefined) {
      const from = Number(query.continue ?? 0);
      const to = from + Number(query.limit ?? Infinity);
      const metadata = {
        resourceVersion: String(history.length),
        continue: to < items.size ? String(to) : '',
      };
      return { metadata, items: [...items.values()].slice(from, to) };
    }
    response.flushHeaders();
    const missed = history.slice(Number(query.resourceVersion));
    const isExpired = Number(query.resourceVersion) < oldest;
    for (const event of isExpired ? [{ type: 'ERROR', object: { code: 410 } }] : missed)
      write(response, event);
    watchers.add(response.on('close', () => watchers.delete(response)));
  });
  return {
    put,
    remove: (name) => record('DELETED', items.get(name)),
    /** The open watches stay open, and hear nothing more. */
    silence: () => watchers.clear(),
    cut: () => watchers.forEach((watcher) => watcher.destroy()),
    /** Forgets the changes so far, as etcd does. */
    compact: () => void (oldest = history.length),
  };
}
