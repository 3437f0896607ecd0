import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { send } from '../../tools/cluster/https.js';
import { freePort, run, start, succeed, until } from '../../tools/cluster/processes.js';
import { recordOf, releaseOf, reviewOf } from '../../tools/releases.js';
import { scratchFolder } from '../support/scratch.js';
import { crd, objectOf, stream, text, widget } from '../support/samples.js';

const input = stream(crd({ v1: objectOf({ size: { ...text, pattern: '^a$' } }) }), widget({ size: 'b' }));

t.test('the packed package, installed elsewhere', async (t) => {
  const cwd = scratchFolder(t);
  const [{ filename, files }] = JSON.parse(
    await succeed(run('npm', ['pack', '--json', '--ignore-scripts', `--pack-destination=${cwd}`])),
  );
  t.strictSame(
    files.map(({ path }) => path).filter((path) => !path.startsWith('dist/')),
    ['LICENSE', 'README.md', 'package.json'],
  );
  mkdirSync(join(cwd, 'node_modules'));
  await succeed(run('npm', ['install', '--prefer-offline', `./${filename}`], { cwd }));
  const bin = join(cwd, 'node_modules/.bin/fieldgate');
  t.match(await run(bin, ['check', '-'], { cwd, input }), { code: 1, stdout: 'it must match ^a$' });

  const port = await freePort();
  const server = start(bin, ['serve', '--offline', `--port=${port}`, '--metrics-port=0'], { cwd });
  const review = reviewOf(recordOf(releaseOf(input)));
  const answer = await until('the server', () =>
    send(`https://127.0.0.1:${port}/validate`, { rejectUnauthorized: false }, review),
  );
  t.match(answer.text, 'it must match ^a$');
  t.equal((await server.stop()).code, 0);
});
