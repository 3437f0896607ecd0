import { readdirSync } from 'node:fs';
import t from 'tap';
import { run } from '../../tools/cluster/processes.js';
import { needsCluster } from '../support/needs.js';
import { scratchFolder } from '../support/scratch.js';

const demo = (env) =>
  run(process.execPath, ['--import=tsx', 'tools/demo.ts'], { env: { TSX_DISABLE_CACHE: '1', ...env } });

t.test('the demo shows real Helm, and cleans up', await needsCluster(), async (t) => {
  const TMPDIR = scratchFolder(t);
  t.match(await demo({ TMPDIR }), {
    code: 0,
    stdout: /\[refused-by-server\][^]*denied the request[^]*Warning: fieldgate[^]*has been upgraded/,
  });
  t.strictSame(
    readdirSync(TMPDIR).filter((name) => name.startsWith('fieldgate')),
    [],
  );
});

t.test('with no programs and no conda client, it says so and goes offline', async (t) => {
  const empty = scratchFolder(t);
  t.match(await demo({ PATH: empty, XDG_CACHE_HOME: empty }), {
    code: 0,
    stdout: /No real cluster[^]*Denied: [^]*Warning: [^]*Allowed\n$/,
  });
});
