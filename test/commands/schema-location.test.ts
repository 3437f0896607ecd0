import { once } from 'node:events';
import { readdirSync, truncateSync, utimesSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import t from 'tap';
import { downloader } from '../../src/commands/schema-download.js';
import { link, repository, yaml } from '../support/repository.js';
import { crd, objectOf, text, widget } from '../support/samples.js';
import { scratchFolder } from '../support/scratch.js';

const schemaWith = (fields) =>
  JSON.stringify(objectOf({ spec: objectOf(fields, { additionalProperties: false }) }));
const SCHEMA = schemaWith({ colour: text });
const FILE = 'example.com/widget_v1.json';
const MISSPELT = yaml(widget({ color: 'red' }));
const FOUND = [
  1,
  'app.yaml:6: error: Widget one: spec.color: undeclared field; did you mean "colour"? [undeclared-field]',
  '1 object checked: 1 error, 0 warnings',
];
const PASSED = [0, '1 object checked: 0 errors, 0 warnings'];
const ONE_UNCHECKED = '0 objects checked: 0 errors, 0 warnings, 1 unchecked';

/** A catalogue on loopback, and the paths that it was asked for. */
async function host(t, answer) {
  const asked: string[] = [];
  const server = createServer((request, response) => {
    asked.push(request.url);
    answer(request.url, response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.teardown(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, asked };
}

const hasWidget = (path, response) =>
  path === `/${FILE}` ? response.end(SCHEMA) : response.writeHead(404).end();

t.test('a folder or a template gives a kind its schema, and the first that has it counts', async (t) => {
  const { check } = await repository(
    t,
    {
      'app.yaml': MISSPELT,
      [`../british/${FILE}`]: `\ufeff${SCHEMA}\r\n`,
      '../flat/widget-example-v1.json': schemaWith({ color: text }),
    },
    [],
  );
  const flat = '--schema-location ../flat/{{.ResourceKind}}{{.KindSuffix}}.json';
  t.strictSame(
    await check(`app.yaml --schema-location ../flat --schema-location ../british/ ${flat}`),
    FOUND,
  );
  t.strictSame(await check(`app.yaml ${flat} --schema-location ../british`), PASSED);
  t.match(await check('app.yaml --schema-location ../none'), [
    2,
    /--schema-location: ..\/none is not a folder/,
  ]);
  t.match(await check('app.yaml --schema-location {{.Knd}}.json'), [2, /{{.Knd}} is not one of .Group, /]);
});

t.test('a URL is not contacted without --allow-network, and is cached with it', async (t) => {
  const { url, asked } = await host(t, hasWidget);
  const { check } = await repository(t, { 'app.yaml': MISSPELT }, []);
  const args = `app.yaml --schema-location ${url}`;
  t.strictSame(await check(args), [
    2,
    `app.yaml:1: unchecked: Widget one: its schema ${url}/${FILE}: not in the cache; use --allow-network`,
    ONE_UNCHECKED,
    'For 1 of the 1 unchecked, add: --allow-network',
  ]);
  t.strictSame(asked, []);
  t.strictSame(await check(`${args} --allow-network`), FOUND);
  t.strictSame(await check(args), FOUND);
  t.strictSame(asked, [`/${FILE}`]);
});

t.test('a catalogue is not asked for a kind that has a CRD, is built in, or is no name', async (t) => {
  const { url, asked } = await host(t, (_, response) => response.end(SCHEMA));
  const named = (apiVersion, kind) => ({ apiVersion, kind, metadata: { name: 'one' } });
  const app = yaml(
    widget({ color: 'red' }),
    named('policy/v1beta1', 'PodSecurityPolicy'),
    named('networking.k8s.io/v1', 'Ingres'),
    named('example.com/v1', '../../Secret'),
    crd({ v1: objectOf({ color: text }) }),
  );
  const { check } = await repository(t, { 'app.yaml': app }, []);
  const lines = await check(`app.yaml --allow-network --schema-location ${url}`);
  t.ok(lines.includes('4 objects checked: 2 errors, 0 warnings, 1 unchecked'), lines.join('\n'));
  t.strictSame(asked, []);
});

t.test('a file that is of no use leaves its kind unchecked, with the cause', async (t) => {
  const files = {
    cut: SCHEMA.slice(0, 30),
    other: '{"name": "left-pad"}',
    deep: `${'{"properties":{"a":'.repeat(300)}{}${'}}'.repeat(300)}`,
    huge: (path) => (writeFileSync(path, ''), truncateSync(path, 33 * 2 ** 20)),
    endless: link('/dev/zero'),
    sound: SCHEMA,
  };
  const objects = [...Object.keys(files), 'missing'].map((kind) => widget({}, 'v1', kind));
  const { check } = await repository(
    t,
    {
      'app.yaml': yaml(...objects, widget({}, 'v1', 'cut', 'two')),
      ...Object.fromEntries(Object.entries(files).map(([kind, file]) => [`../s/${kind}.json`, file])),
    },
    [],
  );
  t.strictSame(await check('app.yaml --schema-location ../s/{{.Kind}}.json'), [
    2,
    'app.yaml:1: unchecked: cut one and 1 more: its schema ../s/cut.json: not valid JSON',
    'app.yaml:7: unchecked: other one: its schema ../s/other.json: not the JSON Schema of a kind',
    'app.yaml:13: unchecked: deep one: its schema ../s/deep.json: nesting is deeper than the limit of 256 levels',
    'app.yaml:19: unchecked: huge one: its schema ../s/huge.json: larger than the limit of 32 MiB',
    'app.yaml:25: unchecked: endless one: its schema ../s/endless.json: not a file',
    'app.yaml:37: unchecked: missing one: no schema for this kind in example.com/v1',
    '1 object checked: 0 errors, 0 warnings, 7 unchecked',
    'For 1 of the 7 unchecked, give their CRDs with --crds PATH, or let them pass with --ignore-missing-schemas',
  ]);
});

t.test('.fieldgate.yaml names a folder in the repository, and never a host', async (t) => {
  const { url, asked } = await host(t, hasWidget);
  const checkWith = async (location, files) => {
    const project = { 'app.yaml': MISSPELT, '.fieldgate.yaml': `schemaLocations: ${location}` };
    return (await repository(t, { ...project, ...files }, [])).check('. --allow-network');
  };
  t.strictSame(await checkWith('schemas', { [`schemas/${FILE}`]: SCHEMA }), FOUND);
  t.strictSame(
    await checkWith('schemas', { '../s.json': SCHEMA, [`schemas/${FILE}`]: link('../../../s.json') }),
    [
      2,
      `app.yaml:1: unchecked: Widget one: its schema schemas/${FILE}: the path leaves the repository`,
      ONE_UNCHECKED,
    ],
  );
  t.match(await checkWith(url, {}), [2, /\.fieldgate\.yaml: schemaLocations: /]);
  t.strictSame(asked, []);
});

t.test('hosts that misbehave', async (t) => {
  const cache = scratchFolder(t);
  process.env.XDG_CACHE_HOME = cache;

  await t.test('one that stalls is given up for the run', async (t) => {
    const { url, asked } = await host(t, (path, response) => path === '/half' && response.write('{'));
    for (const path of ['/silent', '/half']) {
      const download = downloader(true, { fileMs: 200, runMs: 60_000 });
      await t.rejects(download(url + path), { message: 'the host is too slow' });
      await t.rejects(download(`${url}/next`), { message: 'the host is too slow' });
    }
    t.notOk(asked.includes('/next'));
  });

  await t.test('one that answers each file late runs out of time', async (t) => {
    const { url } = await host(t, (_, response) => setTimeout(() => response.end('{}'), 100));
    const download = downloader(true, { fileMs: 60_000, runMs: 250 });
    const all = async () => {
      for (const name of ['a', 'b', 'c', 'd']) await download(`${url}/${name}`);
    };
    await t.rejects(all(), { message: 'the host is too slow' });
  });

  await t.test('a failure, a sign-in page or an endless answer is not cached', async (t) => {
    const { url } = await host(t, (path, response) => {
      const flood = () => response.write(Buffer.alloc(2 ** 20), (error) => error ?? flood());
      if (path === '/endless') flood();
      else response.writeHead(path === '/failing' ? 503 : 200).end('<html>');
    });
    for (const [path, message] of [
      ['/failing', 'the host answered with status 503'],
      ['/page', 'not valid JSON'],
      ['/endless', 'larger than the limit of 32 MiB'],
    ]) {
      await t.rejects(downloader(true)(url + path), { message });
      await t.rejects(downloader(false)(url + path), { message: 'not in the cache; use --allow-network' });
    }
  });

  await t.test('a copy is renewed after a day, and serves while the host is down', async (t) => {
    const answers = ['1', '2'];
    const { url } = await host(t, (_, response) =>
      answers.length > 0 ? response.end(answers.shift()) : response.destroy(),
    );
    const read = async () => String(await downloader(true)(url));
    const age = () => {
      const folder = join(cache, 'fieldgate', 'schemas');
      for (const name of readdirSync(folder)) utimesSync(join(folder, name), 0, 0);
    };
    t.strictSame([await read(), await read()], ['1', '1']);
    age();
    t.equal(await read(), '2');
    age();
    t.equal(await read(), '2');
  });
});
