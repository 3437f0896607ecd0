import { once } from 'node:events';
import { chmodSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { delimiter, dirname, join } from 'node:path';
import t from 'tap';
import { connect } from '../../src/client/api.js';
import { createAuthority, createServingPair } from '../../src/tls/certificates.js';
import { run } from '../../tools/cluster/processes.js';
import { findProgram } from '../../tools/cluster/programs.js';
import { fakeApi, kubeconfigOf } from '../support/fake-api.js';
import { needsPrograms } from '../support/needs.js';
import { scratchFolder } from '../support/scratch.js';

const PLUGIN = `#!/bin/sh
printf '%s\\n' "$KUBERNETES_EXEC_INFO" >> "$0.log"
printf '{"apiVersion":"client.authentication.k8s.io/v1","kind":"ExecCredential","status":{"token":"%s"}}' "$1$SUFFIX"
`;
const exec = {
  apiVersion: 'client.authentication.k8s.io/v1',
  command: './plugin',
  args: ['from'],
  env: [{ name: 'SUFFIX', value: '-plugin' }],
  interactiveMode: 'Never',
  provideClusterInfo: true,
};
const claims = Buffer.from('{"exp":4102444800}').toString('base64url');
const oidc = {
  name: 'oidc',
  config: { 'id-token': `e30.${claims}.e30`, 'client-id': 'a', 'idp-issuer-url': 'https://127.0.0.1:1' },
};

async function setUp(t) {
  const fake = await fakeApi(t);
  const folder = scratchFolder(t);
  mkdirSync(join(folder, 'inner'));
  const write = (name, content) => {
    writeFileSync(join(folder, name), typeof content === 'string' ? content : JSON.stringify(content));
    return join(folder, name);
  };
  const config = (name, user = { token: name }, site = name) => {
    fake.serve(`/${site}/thing`, {});
    return kubeconfigOf(name, { ...fake.cluster, server: `${fake.url}/${site}` }, user);
  };
  write('inner/token', 'from-file\n');
  chmodSync(write('inner/plugin', PLUGIN), 0o755);
  const pluginRuns = () =>
    readFileSync(join(folder, 'inner/plugin.log'), 'utf8')
      .trim()
      .split(/\n+/)
      .map((line) => JSON.parse(line));
  return { fake, folder, write, config, pluginRuns };
}

t.test(
  'it asks the cluster that kubectl asks, as the same user',
  await needsPrograms('kubectl'),
  async (t) => {
    const { fake, folder, write, config, pluginRuns } = await setUp(t);
    const [a, b] = [write('a', config('a')), write('b', config('b'))];
    const twice = config('twice');
    const stories = [
      ['the first current context wins', [a, b], '/a Bearer a'],
      [
        'a missing or empty file is passed over',
        [join(folder, 'gone'), '', write('empty', ''), b],
        '/b Bearer b',
      ],
      [
        'of one name in two files, the first wins',
        [a, write('c', config('a', { token: 'c' }, 'c'))],
        '/a Bearer a',
      ],
      ['a file may be named twice', [a, a], '/a Bearer a'],
      ['one file may only choose', [write('choice', 'current-context: b\n'), a, b], '/b Bearer b'],
      ['--context', [a, b], '/b Bearer b', 'b'],
      ['a context that is not there', [a], 'nothing', 'b'],
      [
        'one name twice in a file',
        [write('twice', { ...twice, users: [...twice.users, ...twice.users] })],
        'nothing',
      ],
      [
        'a file from Windows',
        [write('crlf', `\uFEFF${JSON.stringify(config('a'), null, 2).replaceAll('\n', '\r\n')}`)],
        '/a Bearer a',
      ],
      [
        'tokenFile, beside its kubeconfig',
        [write('inner/d', config('d', { tokenFile: 'token' })), a],
        '/d Bearer from-file',
      ],
      [
        'tokenFile before token',
        [write('inner/e', config('e', { token: 'old', tokenFile: 'token' }))],
        '/e Bearer from-file',
      ],
      ['a plugin, beside its kubeconfig', [write('inner/f', config('f', { exec }))], '/f Bearer from-plugin'],
      ['a token before a plugin', [write('inner/g', config('g', { token: 'g', exec }))], '/g Bearer g'],
      [
        'a password',
        [write('i', config('i', { username: 'me', password: 'pw' }))],
        `/i Basic ${btoa('me:pw')}`,
      ],
      [
        'the oidc auth provider',
        [write('j', config('j', { 'auth-provider': oidc }))],
        `/j Bearer ${oidc.config['id-token']}`,
      ],
      [
        'impersonation',
        [write('h', config('h', { token: 'h', as: 'dev', 'as-groups': ['x', 'y'] }))],
        '/h Bearer h dev x, y',
      ],
    ];
    const asked = () => {
      const [{ path, headers } = {}] = fake.requests.splice(0);
      if (path === undefined) return 'nothing';
      const { authorization, 'impersonate-user': user, 'impersonate-group': groups } = headers;
      return [dirname(path), authorization, user, groups].filter(Boolean).join(' ');
    };
    const kubectl = await findProgram('kubectl');
    for (const [story, files, expected, context = ''] of stories) {
      process.env.KUBECONFIG = files.join(delimiter);
      await run(kubectl, ['get', `--raw=/${/^\/(\w+)/.exec(expected)?.[1]}/thing`, `--context=${context}`], {
        env: { HOME: folder },
      });
      const byKubectl = asked();
      await (async () => connect(undefined, 5000, context).call('/thing'))().catch(() => undefined);
      t.strictSame([byKubectl, asked()], [expected, expected], story);
    }
    const [toldByKubectl, ...told] = pluginRuns();
    t.strictSame(told, [toldByKubectl], 'the plugin is told the same');
  },
);

t.test('flags override a context as in kubectl', await needsPrograms('kubectl'), async (t) => {
  const { fake, folder, write, config } = await setUp(t);
  const caFile = write('ca.crt', atob(fake.cluster['certificate-authority-data']));
  const otherCa = btoa((await createAuthority()).cert);
  const changed = (name, cluster) =>
    write(name, kubeconfigOf(name, { ...fake.cluster, ...cluster }, { token: 'own' }));
  const distrusting = changed('distrusting', { 'certificate-authority-data': otherCa });
  const misnamed = changed('misnamed', { 'tls-server-name': 'other' });
  const plain = write('a', config('a', { token: 'own', as: 'dev', 'as-groups': ['x'] }));
  const stories = [
    [plain, { token: 'given', asUser: 'ops', asGroups: ['y'] }, 'Bearer given ops y'],
    [write('inner/b', config('b', { exec })), { token: 'given' }, 'Bearer given'],
    [distrusting, {}, 'nothing'],
    [distrusting, { caFile }, 'Bearer own'],
    [distrusting, { insecure: true }, 'Bearer own'],
    [misnamed, {}, 'nothing'],
    [misnamed, { server: fake.url }, 'Bearer own'],
    [plain, { tlsServerName: 'other' }, 'nothing'],
    [write('empty', ''), { server: fake.url, caFile, token: 'given' }, 'Bearer given'],
  ];
  const flags = {
    caFile: 'certificate-authority',
    insecure: 'insecure-skip-tls-verify',
    tlsServerName: 'tls-server-name',
    asUser: 'as',
    asGroups: 'as-group',
  };
  const asked = () => {
    const [{ headers } = {}] = fake.requests.splice(0);
    if (headers === undefined) return 'nothing';
    return [headers.authorization, headers['impersonate-user'], headers['impersonate-group']]
      .join(' ')
      .trim();
  };
  const kubectl = await findProgram('kubectl');
  for (const [file, overrides, expected] of stories) {
    const given = Object.entries(overrides).map(([name, value]) => `--${flags[name] ?? name}=${value}`);
    await run(kubectl, ['get', '--raw=/thing', `--kubeconfig=${file}`, ...given], { env: { HOME: folder } });
    const byKubectl = asked();
    await connect(file, 5000, undefined, overrides)
      .call('/thing')
      .catch(() => undefined);
    t.strictSame([byKubectl, asked()], [expected, expected], given.join(' '));
  }
});

t.test('a plugin runs once, and again when its token is refused', async (t) => {
  const { fake, write, config, pluginRuns } = await setUp(t);
  const api = connect(write('inner/a', config('a', { exec })), 5000);
  await Promise.all([api.call('/thing'), api.call('/thing')]);
  await api.call('/thing');
  t.equal(pluginRuns().length, 1);
  fake.intercept(() => ({ status: 401 }));
  await t.rejects(api.call('/thing'), { status: 401 });
  fake.intercept();
  await api.call('/thing');
  t.equal(pluginRuns().length, 2);
});

t.test("it knows the context's namespace", async (t) => {
  const { write, config } = await setUp(t);
  const named = config('a');
  named.contexts[0].context.namespace = 'shop';
  t.strictSame(
    [named, config('a')].map((content) => connect(write('a', content), 5000).namespace),
    ['shop', 'default'],
  );
});

t.test('a client certificate is shown, from the kubeconfig or from files', async (t) => {
  const { write } = await setUp(t);
  const authority = await createAuthority();
  const [serving, { cert, key }] = [
    await createServingPair(authority, ['127.0.0.1']),
    await createAuthority(),
  ];
  const server = createServer({ ...serving, requestCert: true, ca: cert }, (_, response) =>
    response.end('1'),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.teardown(() => server.close().closeAllConnections());
  const cluster = {
    server: `https://127.0.0.1:${server.address().port}`,
    'certificate-authority': write('ca', authority.cert),
  };
  const ask = (user) => connect(write('a', kubeconfigOf('a', cluster, user)), 5000).call('/');
  t.equal(await ask({ 'client-certificate-data': btoa(cert), 'client-key-data': btoa(key) }), 1);
  t.equal(await ask({ 'client-certificate': write('cert', cert), 'client-key': write('key', key) }), 1);
  await t.rejects(ask({}), { message: /^the API server cannot be reached/ });
});

t.test('a rotated token is used at once', async (t) => {
  const { fake, write, config } = await setUp(t);
  const api = connect(write('inner/a', config('a', { tokenFile: 'token' })), 5000);
  await api.call('/thing');
  write('inner/token', 'rotated');
  await api.call('/thing');
  t.strictSame(
    fake.requests.map(({ headers }) => headers.authorization),
    ['Bearer from-file', 'Bearer rotated'],
  );
  t.equal(api.cluster, `a (${fake.url}/a)`);
});

t.test('a failure names its cause, and quotes nothing of the file', async (t) => {
  const { folder, write, config } = await setUp(t);
  const failureOf = (kubeconfig, context) =>
    (async () => connect(kubeconfig, 5000, context).call('/thing'))().catch(({ message }) =>
      message.replace(`${folder}/`, ''),
    );
  t.strictSame(
    await Promise.all([
      failureOf(join(folder, 'gone')),
      failureOf(write('broken', 'users: [{token: "secret')),
      failureOf(write('empty', '')),
      failureOf(write('a', config('a')), 'b'),
      failureOf(write('b', { ...config('b'), clusters: [] })),
      failureOf(write('c', config('c', { tokenFile: 'gone' }))),
      failureOf(write('d', config('d', { exec }))),
      failureOf(write('e', config('e', { exec: { command: 'false' } }))),
    ]),
    [
      'cannot read gone: ENOENT',
      'cannot read broken: not a valid kubeconfig',
      'no cluster: found no kubeconfig with a current context',
      'the kubeconfig has no context b',
      'context b of the kubeconfig has no cluster with the URL of a server',
      'cannot read the token in gone: ENOENT',
      "the kubeconfig's credential plugin plugin cannot be run: ENOENT",
      "the kubeconfig's credential plugin false failed",
    ],
  );
});
