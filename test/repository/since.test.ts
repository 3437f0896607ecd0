import { execFileSync } from 'node:child_process';
import { readFileSync, renameSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import t from 'tap';
import { onPath } from '../../tools/cluster/programs.js';
import { needsPrograms } from '../support/needs.js';
import { randomOf } from '../support/random.js';
import {
  application,
  chartIn,
  fluxKustomization,
  GITOPS_SCHEMAS,
  helmRelease,
  link,
  MISSPELT,
  repository,
  writeFiles,
  yaml,
} from '../support/repository.js';
import { configMap, crd, objectOf, service, text, widget } from '../support/samples.js';

const needs = await needsPrograms('helm', 'kustomize');
const ROUNDS = process.env.FIELDGATE_LONG ? 100 : 6;

const inGit = (chart) => ({ spec: { chart, sourceRef: { kind: 'GitRepository', name: 'flux-system' } } });
const added = (kind, path, value) => ({ target: { kind }, patch: yaml([{ op: 'add', path, value }]) });
const listing = (resources, more = {}) => yaml({ resources, ...more });

/** Each way in which one file bears on the verdict of another. */
const FILES = {
  ...GITOPS_SCHEMAS,
  ...chartIn('charts/web'),
  'charts/web/templates/_name.tpl': '{{- define "name" }}extra{{ end }}',
  'charts/web/templates/extra.yaml':
    'apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ include "name" . }}\n',
  'charts/operator/Chart.yaml': yaml({ apiVersion: 'v2', name: 'operator', version: '1.0.0' }),
  'charts/operator/templates/crd.yaml': yaml(crd({ v1: objectOf({ size: text }) })),
  'cluster/sync.yaml': yaml(fluxKustomization('flux-system', { path: './cluster' })),
  'cluster/apps.yaml': yaml(
    fluxKustomization('apps', {
      path: './apps',
      patches: [
        added('Kustomization', '/spec/postBuild', { substituteFrom: [{ kind: 'ConfigMap', name: 'vars' }] }),
      ],
    }),
  ),
  'cluster/vars.yaml': yaml(configMap('vars', { PORT: '80' })),
  'apps/kustomization.yaml': listing(['shop.yaml', 'store.yaml', 'settings.yaml']),
  'apps/shop.yaml': yaml(
    fluxKustomization('shop', {
      path: './shop',
      patches: [added('Service', '/spec/ports', [{ port: '${PORT}' }])],
    }),
  ),
  'apps/store.yaml': yaml(fluxKustomization('store', { path: './store' })),
  'apps/settings.yaml': yaml(fluxKustomization('settings', { path: './settings' })),
  'shop/service.yaml': yaml({ ...service(), spec: { type: 'ClusterIP' } }),
  'shop/widget.yaml': yaml(widget({ size: 'large' })),
  'store/kustomization.yaml': listing(['release.yaml']),
  'store/release.yaml': yaml(
    helmRelease(
      { chart: inGit('./charts/web'), valuesFrom: [{ kind: 'ConfigMap', name: 'store' }] },
      'store',
    ),
  ),
  'settings/kustomization.yaml': yaml({
    configMapGenerator: [
      { name: 'store', files: ['values.yaml=store.txt'], options: { disableNameSuffixHash: true } },
    ],
  }),
  'settings/store.txt': 'port: 81\nservice:\n  type: ClusterIP\n',
  'base/kustomization.yaml': listing(['service.yaml']),
  'base/service.yaml': yaml({ ...service(), spec: { type: 'ClusterIP' } }),
  'blue/kustomization.yaml': listing(['../base', 'map.yaml'], {
    patches: [{ path: 'ports.yaml', target: { name: 'web' } }],
  }),
  'blue/ports.yaml': yaml(service()),
  'blue/map.yaml': yaml(configMap('blue', { a: 'b' })),
  'argo/app.yaml': yaml(
    application({ source: { path: 'charts/web', helm: { valueFiles: ['../../argo/live.yaml'] } } }),
  ),
  'argo/live.yaml': 'port: 82\nservice:\n  type: ClusterIP\n',
  'green/kustomization.yaml': listing(['service.yaml']),
  'green/service.yaml': yaml(service()),
  'plain/service.yaml': yaml(service({ type: 'ClusterIP' })),
};

async function committed(t, files) {
  const made = await repository(t, files);
  rmSync(join(made.cwd, '.git'), { recursive: true });
  writeFiles(made.outside, { 'bin/git': link(onPath('git')) });
  const git = (...args) =>
    execFileSync('git', ['-c', 'user.name=test', '-c', 'user.email=test@example.com', ...args], {
      cwd: made.cwd,
      env: { PATH: process.env.PATH },
      stdio: 'pipe',
    });
  git('init');
  git('add', '.');
  git('commit', '--message=first');
  return { ...made, git };
}

t.test('only what a change can reach is checked, committed or not', needs, async (t) => {
  const { report, cwd, git } = await committed(t, {
    ...FILES,
    'plain/old.yaml': yaml(service({ loadBalancerIp: 'a' })),
  });
  t.strictSame(await report('. --since HEAD'), [0, '0 objects checked: 0 errors, 0 warnings']);

  writeFiles(cwd, { 'shop/widget.yaml': yaml(widget({ sise: 'large' })) });
  git('commit', '--all', '--message=second');
  writeFiles(cwd, { 'plain/new.yaml': yaml(service({ loadBalancerIp: 'a' })) });
  t.strictSame(await report('. --since HEAD~1'), [
    1,
    `plain/new.yaml:8: error: Service web: ${MISSPELT} [undeclared-field]`,
    'shop/widget.yaml:6: error: Widget one: spec.sise: undeclared field; did you mean "size"? [undeclared-field]',
    '2 objects checked: 2 errors, 0 warnings',
  ]);

  git('clean', '--force');
  writeFiles(cwd, {
    'base/service.yaml': `${FILES['base/service.yaml']}# Its name is that of files elsewhere.\n`,
  });
  t.strictSame(await report('. --since HEAD'), [0, '1 object checked: 0 errors, 0 warnings']);

  writeFiles(cwd, { '.fieldgate.yaml': `${FILES['.fieldgate.yaml']}rules: {undeclared-field: warning}\n` });
  t.strictSame(await report('. --since HEAD'), await report('.'), 'the configuration reaches everything');
});

t.test('a file is reached when it no longer seems to be a patch', needs, async (t) => {
  const part = (name) => yaml({ ...service({}, name), spec: { type: 'ClusterIP' } });
  const { report, cwd } = await committed(t, {
    'live/kustomization.yaml': `${listing(['service.yaml'], { patches: [{ path: '../shop/used.yaml' }] })}# off/old.yaml`,
    'live/service.yaml': yaml(service()),
    'live/off/old.yaml': part('mentioned'),
    'shop/used.yaml': yaml(service()),
    'shop/old.yaml': part('beside'),
  });
  t.equal((await report('.'))[0], 0);
  writeFiles(cwd, { 'live/kustomization.yaml': listing(['service.yaml']) });
  const whole = await report('.');
  t.strictSame(
    [whole.at(-1), await report('. --since HEAD')],
    ['4 objects checked: 2 errors, 0 warnings', whole],
  );
});

t.test('a revision that is not there is one line and status 2', async (t) => {
  const { report, cwd, outside, git } = await committed(t, { 'a.yaml': yaml(service()) });
  git('commit', '--allow-empty', '--message=second');
  git('clone', '--depth=1', `file://${cwd}`, '../shallow');
  t.strictSame(await report('. --since=--output=x'), [
    2,
    'fieldgate: --since: git knows no revision --output=x',
  ]);
  t.strictSame(await report('. --since HEAD~1', { cwd: join(outside, 'shallow') }), [
    2,
    'fieldgate: --since: this shallow clone lacks HEAD~1; fetch it, or raise fetch-depth in actions/checkout',
  ]);
  rmSync(join(cwd, '.git'), { recursive: true });
  t.match(await report('. --since HEAD'), [2, /^fieldgate: --since: .*not a git repository/]);
});

t.test(
  'after random edits it reports all that a whole run newly reports, and nothing else',
  needs,
  async (t) => {
    const { report, cwd, git } = await committed(t, FILES);
    const { pick, below } = randomOf();
    const told = async (args) => {
      const [, ...lines] = await report(`${args} --output json`);
      const { findings, unchecked } = JSON.parse(lines.slice(0, lines.lastIndexOf('}') + 1).join(''));
      return [
        ...findings.map(({ file, line, level, rule, message }) =>
          [file, line, level, rule, message].join(' '),
        ),
        ...unchecked.map(({ file, line, reason }) => [file, line, reason].join(' ')),
      ];
    };
    const withLine = (change) => (file, content) => {
      const lines = content.trimEnd().split('\n');
      const at = below(lines.length);
      writeFiles(cwd, { [file]: `${lines.with(at, change(lines[at])).join('\n')}\n` });
    };
    const edits = {
      'spoil a value': withLine((line) => line.replace(/(\w+)(\W*)$/, 'X_$1$2')),
      'misspell a key': withLine((line) => line.replace(/(\w+):/, '$1x:')),
      'comment a line out': withLine((line) => `# ${line}`),
      delete: (file) => rmSync(join(cwd, file)),
      rename: (file) => renameSync(join(cwd, file), join(cwd, dirname(file), 'renamed.yaml')),
      copy: (file, content) => writeFiles(cwd, { [join(dirname(pick(editable)), 'copy.yaml')]: content }),
    };
    const editable = Object.keys(FILES).filter((file) => !(file in GITOPS_SCHEMAS));

    t.strictSame(await told('.'), []);
    let found = 0;
    for (let round = 0; round < ROUNDS; round++) {
      const [name, file] = [pick(Object.keys(edits)), pick(editable)];
      edits[name](file, readFileSync(join(cwd, file), 'utf8'));
      const [whole, part] = await Promise.all([told('.'), told('. --since HEAD')]);
      found += whole.length;
      t.strictSame(part.sort(), whole.sort(), `${name}: ${file}`);
      git('checkout', '--', '.');
      git('clean', '--force', '-d');
    }
    t.ok(found > 0);
  },
);
