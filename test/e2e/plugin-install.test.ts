import { once } from 'node:events';
import { copyFileSync, createReadStream, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { basename, delimiter, join, resolve } from 'node:path';
import t from 'tap';
import { VERSION } from '../../src/commands/shared-flags.js';
import { run, succeed } from '../../tools/cluster/processes.js';
import { findProgram } from '../../tools/cluster/programs.js';
import { needsPrograms } from '../support/needs.js';
import { scratchFolder } from '../support/scratch.js';

t.test("plugin.yaml has the package's version", async (t) => {
  t.match(readFileSync('plugin.yaml', 'utf8'), `\nversion: ${VERSION}\n`);
});

t.test(
  'the plugin installs and runs',
  await needsPrograms('helm 3.9', 'helm 3.19', 'helm 4.2'),
  async (t) => {
    const cwd = scratchFolder(t);
    const archive = (
      await succeed(run(process.execPath, ['--import=tsx', 'tools/pack-plugin.ts', cwd]))
    ).trim();
    await succeed(run('tar', ['-xzf', archive], { cwd }));
    const server = createServer((_, response) =>
      createReadStream(archive).pipe(response.setHeader('content-type', 'application/gzip')),
    ).listen(0, '127.0.0.1');
    await once(server, 'listening');
    t.teardown(() => server.close());
    const url = `http://127.0.0.1:${server.address().port}/${basename(archive)}`;

    // In a checkout with no build, this stands in for the "npm ci" that makes one.
    writeFileSync(join(cwd, 'npm'), `#!/bin/sh\n[ "$1" = ci ] && ln -s '${resolve('dist')}' dist\n`, {
      mode: 0o755,
    });
    const PATH = cwd + delimiter + process.env.PATH;

    for (const version of ['3.9', '3.19', '4.2']) {
      const unsigned = version === '4.2' ? ['--verify=false'] : [];
      const unbuilt = scratchFolder(t);
      copyFileSync('plugin.yaml', join(unbuilt, 'plugin.yaml'));
      const sources = {
        'a checkout': [process.cwd()],
        'a checkout with no build': [unbuilt],
        "the archive's address": [url, ...unsigned],
        'the unpacked archive': [join(cwd, 'helm-fieldgate')],
        ...(version === '4.2' && { 'the archive': [archive, ...unsigned] }),
      };
      for (const [name, args] of Object.entries(sources))
        t.test(`on Helm ${version}, from ${name}`, async (t) => {
          const home = scratchFolder(t);
          const env = {
            HELM_DATA_HOME: home,
            HELM_CACHE_HOME: join(home, 'cache'),
            HELM_CONFIG_HOME: home,
            PATH,
          };
          const helm = async (...args) => succeed(run(await findProgram('helm', version), args, { env }));
          await helm('plugin', 'install', ...args);
          t.match(await helm('fieldgate', 'upgrade', '--help'), /^Usage: helm fieldgate upgrade NAME CHART/);
        });
    }
  },
);
