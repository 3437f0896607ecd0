import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { create } from 'tar';
import t from 'tap';
import { run, start, until } from '../../tools/cluster/processes.js';
import { needsPrograms } from '../support/needs.js';
import { chartIn, repository, writeFiles, yaml } from '../support/repository.js';
import { service } from '../support/samples.js';

const needs = await needsPrograms('helm', 'kustomize');
const MAIN = fileURLToPath(new URL('../../dist/main.js', import.meta.url));
const FILES = {
  ...chartIn('web'),
  'base/kustomization.yaml': 'resources: [service.yaml]',
  'base/service.yaml': yaml(service()),
};
const unusable = (folder, cause) =>
  `fieldgate: the temporary folder ${folder} cannot be used: ${cause}; set TMPDIR to another`;

/** An ended process that nobody has waited for keeps its number, but has no command line. */
function isRunning(pid) {
  try {
    return readFileSync(`/proc/${pid}/cmdline`).length > 0;
  } catch {
    return false;
  }
}

t.test('Ctrl-C ends Helm and kustomize, though they catch it, and leaves no files', async (t) => {
  for (const [program, path] of [
    ['helm', 'web'],
    ['kustomize', 'base'],
  ]) {
    const { cwd, outside, env } = await repository(t, FILES, []);
    const pidFile = join(outside, 'pid');
    const script = `#!/bin/sh\ntrap '' INT TERM HUP\necho $$ >${pidFile}\nexec /bin/sleep 100\n`;
    writeFiles(outside, { [`bin/${program}`]: (file) => writeFileSync(file, script, { mode: 0o755 }) });
    const running = start(process.execPath, [MAIN, 'check', path], { cwd, env });
    await until(program, async () => existsSync(pidFile) && statSync(pidFile).size > 0);
    const pid = Number(readFileSync(pidFile, 'utf8'));
    t.ok(isRunning(pid));
    await running.stop('SIGINT');
    await until(`the end of ${program}`, async () => !isRunning(pid));
    t.strictSame(readdirSync(env.TMPDIR), []);
  }
});

t.test('a temporary folder that is missing, or takes no more, is named as the cause', needs, async (t) => {
  const { check, cwd, outside, env } = await repository(t, FILES);
  const TMPDIR = join(outside, 'none');
  for (const path of ['web', 'base']) {
    t.strictSame(await check(path, { env: { ...env, TMPDIR } }), [
      2,
      unusable(TMPDIR, 'no such file or directory'),
    ]);
    const limited = ['-c', 'ulimit -f 0; exec "$@"', 'sh', process.execPath, MAIN, 'check', path];
    t.strictSame(await run('/bin/sh', limited, { cwd, env }), {
      code: 2,
      stdout: '',
      stderr: `${unusable(env.TMPDIR, 'file too large')}\n`,
    });
  }
});

t.test('a damaged chart in the cache is pulled again', needs, async (t) => {
  const entries = { db: [{ apiVersion: 'v2', name: 'db', version: '1.0.0', urls: ['db-1.0.0.tgz'] }] };
  const server = createServer(({ url }, response) =>
    response.end(url === '/index.yaml' ? yaml({ apiVersion: 'v1', entries }) : readFileSync(archive)),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.teardown(() => server.close());
  const dependencies = [
    { name: 'db', version: '1.0.0', repository: `http://127.0.0.1:${server.address().port}` },
  ];
  const { check, outside, env } = await repository(t, chartIn('web', { dependencies }));
  const archive = join(outside, 'db.tgz');
  writeFiles(outside, chartIn('db', { name: 'db' }));
  await create({ gzip: true, cwd: outside, file: archive }, ['db']);

  const whole = [0, '2 objects checked: 0 errors, 0 warnings'];
  t.strictSame(await check('. --allow-network'), whole);
  const cached = readdirSync(env.XDG_CACHE_HOME, { recursive: true }).find((name) => name.endsWith('.tgz'));
  truncateSync(join(env.XDG_CACHE_HOME, cached), 100);
  t.match(await check(), [0, 'chart db 1.0.0 is not at hand; give it with --charts, or use --allow-network']);
  t.strictSame([await check('. --allow-network'), await check()], [whole, whole]);
});
