// A repository is untrusted: without --allow-network nothing is contacted, run, read outside it or written.
import { once } from 'node:events';
import { chmodSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { create } from 'tar';
import t from 'tap';
import { needsPrograms } from '../support/needs.js';
import {
  application,
  chartIn,
  GITOPS_SCHEMAS,
  helmRelease,
  link,
  MISSPELT,
  repository,
  UNUSED,
  writeFiles,
  yaml,
} from '../support/repository.js';
import { service } from '../support/samples.js';
import { scratchFolder } from '../support/scratch.js';

const needs = await needsPrograms('helm', 'kustomize', 'helm 3.9');
const SOUND = { 'service.yaml': yaml(service()) };
const FLAWED = yaml(service({ loadBalancerIp: 'a' }, 'outside'));

/** A chart repository on loopback that counts its connections. */
async function chartServer(t) {
  const folder = scratchFolder(t);
  writeFiles(folder, { ...chartIn('web'), 'flawed.yaml': FLAWED });
  await create({ gzip: true, cwd: folder, file: join(folder, 'web-1.0.0.tgz') }, ['web']);
  const entry = { apiVersion: 'v2', name: 'web', version: '1.0.0', urls: ['web-1.0.0.tgz'] };
  writeFiles(folder, { 'index.yaml': yaml({ apiVersion: 'v1', entries: { web: [entry] } }) });
  const seen = { connections: 0 };
  const server = createServer(({ url }, response) => {
    if (readdirSync(folder).includes(url.slice(1))) response.end(readFileSync(join(folder, url)));
    else response.writeHead(404).end();
  });
  server.on('connection', () => seen.connections++);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.teardown(() => server.close());
  const host = `127.0.0.1:${server.address().port}`;
  return { host, url: `http://${host}`, seen };
}

/** Every run has a temporary folder, and Node keeps the compiled program in the cache. */
const OF_EVERY_RUN = /^(tmp|cache|cache\/fieldgate|cache\/fieldgate\/code(\/.*)?)$/;

const stateOf = (folder) =>
  readdirSync(folder, { recursive: true })
    .filter((name) => !OF_EVERY_RUN.test(name))
    .map((name) => `${name} ${statSync(join(folder, name)).mtimeMs}`);

/** A folder for each kustomization, each with a sound Service. */
const kustomizations = (all) =>
  Object.fromEntries(
    Object.entries(all).flatMap(([folder, content]) => [
      [`${folder}/kustomization.yaml`, JSON.stringify({ resources: ['service.yaml'], ...content })],
      [`${folder}/service.yaml`, SOUND['service.yaml']],
    ]),
  );

t.test('a chart is pulled once, and then comes from the cache', needs, async (t) => {
  const { url, seen } = await chartServer(t);
  const sourceRef = { kind: 'HelmRepository', name: 'ours' };
  const { report } = await repository(t, {
    ...GITOPS_SCHEMAS,
    'release.yaml': yaml(
      helmRelease({ values: { prot: 1 }, chart: { spec: { chart: 'web', version: '1.0.0', sourceRef } } }),
      {
        apiVersion: 'source.toolkit.fluxcd.io/v1',
        kind: 'HelmRepository',
        metadata: { name: 'ours' },
        spec: { url },
      },
    ),
    'none.yaml': yaml(application({ source: { chart: 'none', repoURL: url } })),
    ...kustomizations({ remote: { resources: ['service.yaml', `${url}/flawed.yaml`] } }),
  });
  const pulled = [
    0,
    `release.yaml:7: warning: chart web: ${UNUSED}`,
    '3 objects checked: 0 errors, 1 warning',
  ];
  t.strictSame(await report('release.yaml --allow-network'), pulled);
  t.ok(seen.connections > 0);
  seen.connections = 0;
  t.strictSame(
    [await report('release.yaml --allow-network'), await report('release.yaml'), seen.connections],
    [pulled, pulled, 0],
  );
  t.strictSame(await report('none.yaml remote --allow-network'), [
    1,
    `remote/kustomization.yaml: error: Service outside: ${MISSPELT} [undeclared-field]`,
    'none.yaml:7: unchecked: chart none could not be pulled',
    '3 objects checked: 1 error, 0 warnings, 1 unchecked',
  ]);
});

t.test('nothing is contacted, run or written', needs, async (t) => {
  const { url, host, seen } = await chartServer(t);
  const file = `${url}/flawed.yaml`;
  const builtin = (kind, fields) =>
    JSON.stringify({ apiVersion: 'builtin', kind, metadata: { name: 'a' }, ...fields });
  const exec = { name: 'a', annotations: { 'config.kubernetes.io/function': 'exec: {path: ../run.sh}' } };
  const remote = {
    base: { resources: ['service.yaml', `${url}/org/repo//base?ref=main`, `ssh://git@${host}/org/repo`] },
    case: { Components: [`git::${url}/org/repo`], patches: [{ PATH: file }] },
    chart: { helmCharts: [{ name: 'web', repo: url, version: '1.0.0' }] },
    data: { crds: [file], configurations: [file], openapi: { path: file }, replacements: [{ path: file }] },
    generator: {
      configMapGenerator: [{ name: 'a', files: [`a=${file}`], envs: [file] }],
      generators: [file],
    },
    inflater: { generators: [builtin('HelmChartInflationGenerator', { name: 'web', repo: url })] },
    legacy: { helmChartInflationGenerator: [{ chartName: 'web', chartRepoUrl: url, helmBin: '../run.sh' }] },
    plugin: { generators: [JSON.stringify({ apiVersion: 'example.com/v1', kind: 'Run', metadata: exec })] },
    transformer: {
      transformers: [builtin('PatchTransformer', { path: file })],
      patchesStrategicMerge: [file],
    },
  };
  const { report, outside, cwd } = await repository(t, {
    ...kustomizations({
      ...remote,
      home: { helmGlobals: { configHome: 'config', chartHome: '../charts' }, helmCharts: [{ name: 'web' }] },
    }),
    'home/config/.data/plugins/run/plugin.yaml': 'name: template\ncommand: ../run.sh\n',
    ...chartIn('charts/web'),
    ...chartIn('ref'),
    'ref/values.schema.json': JSON.stringify({ properties: { port: { $ref: `${url}/port.json` } } }),
    ...chartIn('draft', { dependencies: [{ name: 'db', version: '1.0.0', repository: url }] }),
    ...chartIn('draft/charts/sub', { name: 'sub' }),
    'draft/charts/sub/values.schema.json': JSON.stringify({
      $schema: `${url}/draft`,
      $id: `${url}/id`,
      type: 'object',
    }),
    ...chartIn('dns'),
    'dns/templates/host.yaml': '{{ if getHostByName "localhost" }}{{ fail "looked up" }}{{ end }}',
  });
  writeFileSync(join(cwd, 'run.sh'), `#!/bin/sh\n: > ${outside}/ran\n`);
  chmodSync(join(cwd, 'run.sh'), 0o755);

  const before = stateOf(outside);
  const [code, ...lines] = await report();
  t.strictSame(
    { code, connections: seen.connections, state: stateOf(outside) },
    { code: 0, connections: 0, state: before },
  );
  const told = new Set(lines.slice(0, -1).map((line) => /^(\w+)\/.*: unchecked: /.exec(line)?.[1]));
  t.strictSame([...told].sort(), [...Object.keys(remote), 'draft'].sort(), 'each says what was left out');
});

t.test('a Helm whose templates can look up hosts is not run', needs, async (t) => {
  const { report } = await repository(t, chartIn('web'), ['helm 3.9']);
  t.strictSame(await report(), [
    2,
    'web/Chart.yaml: unchecked: chart web does not render: helm is older than 3.11.1, so a template could look up hosts; upgrade it, or use --allow-network',
    '0 objects checked: 0 errors, 0 warnings, 1 unchecked',
  ]);
});

t.test('nothing outside the repository is read', needs, async (t) => {
  const { report, outside, cwd } = await repository(t, {
    ...GITOPS_SCHEMAS,
    ...chartIn('h'),
    ...chartIn('i', { dependencies: [{ name: 'web', repository: 'file://../../web' }] }),
    ...chartIn('k'),
  });
  const file = join(outside, 'flawed.yaml');
  writeFiles(outside, { 'flawed.yaml': FLAWED, 'refusal.json': '{"not": {}}', ...chartIn('web') });
  writeFiles(cwd, {
    ...kustomizations({
      a: { resources: ['../../flawed.yaml'] },
      b: { resources: [file] },
      c: { resources: ['link'] },
      d: { configMapGenerator: [{ name: 'a', files: ['../.git/HEAD'] }] },
      e: { helmGlobals: { chartHome: '../..' }, helmCharts: [{ name: 'web' }] },
      f: { resources: [`file://${outside}/web`] },
    }),
    'c/link': link(file),
    'g.yaml': link(file),
    'h/templates/link.txt': link(file),
    'j.yaml': yaml(application({ source: { path: 'k', helm: { valueFiles: ['../../flawed.yaml'] } } })),
    'k/values.schema.json': JSON.stringify({ $ref: `file://${outside}/refusal.json` }),
    linked: link(join(outside, 'web')),
  });
  const failing = 'kustomization.yaml:1: unchecked: the kustomization does not build:';
  t.strictSame(await report(), [
    2,
    'g.yaml: unchecked: a link leaves the repository',
    `a/${failing} the path leaves the repository`,
    `b/${failing} the path leaves the repository`,
    `c/${failing} a link leaves the repository`,
    `d/${failing} the path is inside .git`,
    'e/kustomization.yaml:1: unchecked: the path leaves the repository',
    'h/templates/link.txt: unchecked: a link leaves the repository',
    'i/Chart.yaml: unchecked: the path leaves the repository',
    'j.yaml:10: unchecked: the path leaves the repository',
    'f/kustomization.yaml:1: unchecked: a remote resource is not fetched from such a URL',
    '7 objects checked: 0 errors, 0 warnings, 10 unchecked',
  ]);
});

t.test('an archive writes nothing outside its copy', needs, async (t) => {
  const { report, cwd } = await repository(t, chartIn('web'));
  const onWriteEntry = (entry) => (entry.path = entry.path.replace('values.yaml', '../../values.yaml'));
  await create({ gzip: true, cwd, file: join(cwd, 'web.tgz'), onWriteEntry }, ['web']);
  t.strictSame(await report('web.tgz'), [
    2,
    'web.tgz: unchecked: a path in the archive leaves the chart',
    '0 objects checked: 0 errors, 0 warnings, 1 unchecked',
  ]);
});

t.test('.fieldgate.yaml names no host, program or path outside', async (t) => {
  const { report, cwd } = await repository(t, SOUND, []);
  for (const [content, cause] of [
    ['allowNetwork: true', 'allowNetwork: unknown key'],
    ['crds: [..]', 'crds: the path leaves the repository'],
    ['excludes: [a]', 'excludes: unknown key; did you mean "exclude"?'],
  ]) {
    writeFiles(cwd, { '.fieldgate.yaml': content });
    t.strictSame(await report(), [2, `fieldgate: .fieldgate.yaml: ${cause}`]);
  }
});
