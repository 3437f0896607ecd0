import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect as connectSocket, createServer as createSocketServer } from 'node:net';
import { dirname } from 'node:path';
import { pipeline } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import t from 'tap';
import { connect } from '../../src/client/api.js';
import { proxyFor } from '../../src/client/proxy.js';
import { run } from '../../tools/cluster/processes.js';
import { findProgram } from '../../tools/cluster/programs.js';
import { fakeApi, kubeconfigOf } from '../support/fake-api.js';
import { needsPrograms } from '../support/needs.js';

const PROXY = 'http://127.0.0.1:3128';

t.test('NO_PROXY takes names, ports and address ranges', async (t) => {
  for (const [host, NO_PROXY, isProxied] of [
    ['api.example.test', '', true],
    ['api.example.test', '*', false],
    ['api.example.test', 'other.test, Example.test', false],
    ['example.test', 'example.test', false],
    ['myexample.test', 'example.test', true],
    ['api.example.test', '.example.test', false],
    ['api.example.test', '*.example.test', false],
    ['example.test', '.example.test', true],
    ['example.test', 'example.test:443', false],
    ['example.test:6443', 'example.test:443', true],
    ['192.0.2.7:6443', '192.0.2.7', false],
    ['192.0.2.7:6443', '192.0.2.7:6443', false],
    ['192.0.2.7', '192.0.2.0/24', false],
    ['192.0.2.7', '192.0.2.128/25,192.0.2.0/33,2001:db8::/32', true],
    ['[2001:db8::1]', '2001:db8::/32', false],
    ['[2001:db8::1]', '[2001:db8::1]:443', false],
    ['localhost', '', false],
    ['127.0.0.2', '', false],
    ['[::1]', '', false],
  ]) {
    const proxy = proxyFor(new URL(`https://${host}`), { HTTPS_PROXY: PROXY, NO_PROXY });
    t.equal(proxy, isProxied ? PROXY : undefined, `${host} with NO_PROXY=${NO_PROXY}`);
  }
});

t.test('each scheme has its own variable, in either case', async (t) => {
  const server = new URL('https://example.test');
  t.equal(proxyFor(server, { https_proxy: '127.0.0.1:3128' }), PROXY);
  t.equal(proxyFor(server, { HTTPS_PROXY: PROXY, https_proxy: '127.0.0.1:1' }), PROXY);
  t.equal(proxyFor(server, { HTTPS_PROXY: PROXY, no_proxy: 'example.test' }), undefined);
  t.equal(proxyFor(server, { HTTP_PROXY: PROXY }), undefined);
  t.equal(proxyFor(new URL('http://example.test'), { HTTP_PROXY: PROXY }), PROXY);
  t.throws(() => proxyFor(server, { HTTPS_PROXY: 'http://me:secret@' }), {
    message: /^HTTPS_PROXY is not the URL of a proxy$/,
  });
});

t.test('it goes through HTTPS_PROXY as kubectl does', await needsPrograms('kubectl'), async (t) => {
  const fake = await fakeApi(t);
  fake.serve('/thing', { found: true });
  const { port } = new URL(fake.url);
  const tunnels = [];
  const proxy = createServer().listen(0, '127.0.0.1');
  proxy.on('connect', ({ url, headers }, client) => {
    tunnels.push(`${url} ${headers['proxy-authorization']}`);
    client.write('HTTP/1.1 200 OK\r\n\r\n');
    pipeline(client, connectSocket(port, '127.0.0.1'), client, () => undefined);
  });
  await once(proxy, 'listening');
  t.teardown(() => proxy.close());
  // Such a name is on loopback too, yet it is proxied.
  const cluster = { server: `https://api.localhost:${port}`, 'insecure-skip-tls-verify': true };
  writeFileSync(fake.kubeconfig, JSON.stringify(kubeconfigOf('a', cluster, { token: 'a' })));
  const kubectl = await findProgram('kubectl');
  const env = {
    HTTPS_PROXY: `http://me:pass@127.0.0.1:${proxy.address().port}`,
    NO_PROXY: 'other.localhost',
  };

  await run(kubectl, ['get', '--raw=/thing', `--kubeconfig=${fake.kubeconfig}`], {
    env: { ...env, HOME: dirname(fake.kubeconfig) },
  });
  Object.assign(process.env, env);
  t.strictSame(await connect(fake.kubeconfig, 5000).call('/thing'), { found: true });
  t.strictSame(tunnels, Array(2).fill(`api.localhost:${port} Basic ${btoa('me:pass')}`));
});

async function behindProxy(t, proxy, scheme) {
  const fake = await fakeApi(t);
  fake.serve('/thing', { found: true });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  t.teardown(() => proxy.close());
  const cluster = { ...fake.cluster, 'proxy-url': `${scheme}://127.0.0.1:${proxy.address().port}` };
  writeFileSync(fake.kubeconfig, JSON.stringify(kubeconfigOf('a', cluster, { token: 'a' })));
  return (silenceMs = 10_000) => connect(fake.kubeconfig, silenceMs).call('/thing');
}

t.test('a proxy may be slow, and one that is silent is given up', async (t) => {
  let isSilent = false;
  const proxy = createServer().on('connect', async ({ url }, client) => {
    if (isSilent) return client.resume().on('end', () => client.destroy());
    await sleep(1500);
    client.write('HTTP/1.1 200 OK\r\n\r\n');
    pipeline(client, connectSocket(url.split(':')[1], '127.0.0.1'), client, () => undefined);
  });
  const ask = await behindProxy(t, proxy, 'http');
  t.strictSame(await ask(), { found: true });
  isSilent = true;
  await t.rejects(ask(200), { message: 'the API server cannot be reached: ERR_PROXY_TUNNEL' });
});

t.test("it goes through a kubeconfig's SOCKS proxy", async (t) => {
  let tunnels = 0;
  const proxy = createSocketServer(async (client) => {
    await once(client, 'data');
    client.write(Buffer.from([5, 0]));
    const [request] = await once(client, 'data');
    tunnels++;
    client.write(Buffer.from([5, 0, 0, 1, 127, 0, 0, 1, 0, 0]));
    const port = request.readUInt16BE(request.length - 2);
    pipeline(client, connectSocket(port, '127.0.0.1'), client, () => undefined);
  });
  const ask = await behindProxy(t, proxy, 'socks5');
  t.strictSame([await ask(), tunnels], [{ found: true }, 1]);
});
