import { execFileSync } from 'node:child_process';
import t from 'tap';
import { link, MISSPELT, repository, yaml } from '../support/repository.js';
import { crd, objectOf, service, text, widget } from '../support/samples.js';

const FLAWED = yaml(service({ loadBalancerIp: 'a' }));
const finding = (file) => `${file}:8: error: Service web: ${MISSPELT} [undeclared-field]`;

t.test('.gitignore is honoured, but not for a path that is named', async (t) => {
  const { report } = await repository(
    t,
    {
      '.gitignore': 'out/\r\n*.tmp.yaml\r\n',
      'out/a.yaml': FLAWED,
      'a/.gitignore': '!kept.tmp.yaml',
      'a/kept.tmp.yaml': FLAWED,
      'a/b.tmp.yaml': FLAWED,
    },
    [],
  );
  for (const [path, file] of [
    ['.', 'a/kept.tmp.yaml'],
    ['a', 'a/kept.tmp.yaml'],
    ['out', 'out/a.yaml'],
    ['a/b.tmp.yaml', 'a/b.tmp.yaml'],
  ])
    t.strictSame(await report(path), [1, finding(file), '1 object checked: 1 error, 0 warnings']);
});

t.test('--exclude, and .fieldgate.yaml for excludes, rules and CRDs', async (t) => {
  const { report, cwd } = await repository(
    t,
    {
      '.fieldgate.yaml': 'exclude: [/crds, old/]\ncrds: [crds]\nrules: {undeclared-field: warning}\n',
      'crds/a.yaml': yaml(crd({ v1: objectOf({ size: text }) })),
      'apps/old/a.yaml': FLAWED,
      'apps/b.yaml': FLAWED,
      'apps/widget.yaml': yaml(widget({ sise: 'a' })),
    },
    [],
  );
  const warning =
    'widget.yaml:6: warning: Widget one: spec.sise: undeclared field; did you mean "size"? [undeclared-field]';
  t.strictSame(await report('. --exclude b.*'), [
    0,
    `apps/${warning}`,
    '1 object checked: 0 errors, 1 warning',
  ]);
  t.strictSame(await report('old/a.yaml widget.yaml', { cwd: `${cwd}/apps` }), [
    0,
    warning,
    '1 object checked: 0 errors, 1 warning',
  ]);
});

t.test('what is plainly no manifest is passed over, whether found or named', async (t) => {
  const others = {
    'values.yaml': 'replicas: 1',
    'kind.yaml': 'apiVersion: kind.x-k8s.io/v1alpha4\nkind: Cluster',
    'talos.yaml': 'apiVersion: v1alpha1\nkind: HostnameConfig\nhostname: a',
  };
  const { report } = await repository(
    t,
    {
      ...others,
      'README.md': 'a: b: c',
      'tsconfig.json': '{/* a */ "b": [}',
      'roles/templates/a.yaml': `${FLAWED}{% endif %}`,
    },
    [],
  );
  t.strictSame(await report(), [
    0,
    'roles/templates/a.yaml: unchecked: it is a template, and not of a chart; check what it renders',
    '0 objects checked: 0 errors, 0 warnings, 1 unchecked, 4 other YAML documents passed over',
  ]);
  t.strictSame(await report(`README.md ${Object.keys(others).join(' ')}`), [
    0,
    '0 objects checked: 0 errors, 0 warnings, 4 other YAML documents passed over',
  ]);
});

t.test('a looping link or a pipe in a folder costs only itself', async (t) => {
  const { report } = await repository(
    t,
    {
      'a.yaml': FLAWED,
      loop: link('loop'),
      'loop.yaml': link('loop.yaml'),
      'pipe.yaml': (path) => execFileSync('mkfifo', [path]),
      'crd.yaml': yaml(crd({ v1: {} })),
    },
    [],
  );
  t.strictSame(await report('. --crds . --exclude crd.yaml'), [
    2,
    finding('a.yaml'),
    'loop.yaml: unchecked: too many symbolic links encountered',
    'pipe.yaml: unchecked: not a regular file',
    '1 object checked: 1 error, 0 warnings, 2 unchecked',
  ]);
});

t.test('an empty file fails if it is all the input', async (t) => {
  const { report } = await repository(
    t,
    { 'empty.yaml': '', 'out/all.yaml': '', 'a.yaml': yaml(service()) },
    [],
  );
  t.strictSame(await report('empty.yaml'), [
    2,
    'empty.yaml: unchecked: it is empty; did the command that wrote it fail?',
    '0 objects checked: 0 errors, 0 warnings, 1 unchecked',
  ]);
  t.match(await report('out'), [2, 'out/all.yaml: unchecked: it is empty']);
  t.strictSame(await report('empty.yaml a.yaml'), [0, '1 object checked: 0 errors, 0 warnings']);
});

t.test('a kind with no schema takes one line, and GitHub gets annotations', async (t) => {
  const { report, cwd, env } = await repository(
    t,
    { 'a/b,c%.yaml': FLAWED, 'a/widgets.yaml': yaml(widget({}), widget({}, 'v1', 'Widget', 'two')) },
    [],
  );
  const unknown = 'Widget one and 1 more: no schema for this kind in example.com/v1';
  const totals = '1 object checked: 1 error, 0 warnings, 2 unchecked';
  t.strictSame(await report(), [
    2,
    finding('a/b,c%.yaml'),
    `a/widgets.yaml:1: unchecked: ${unknown}`,
    totals,
  ]);
  t.strictSame(
    await report('. --output github --ignore-missing-schemas', {
      cwd: `${cwd}/a`,
      env: { ...env, GITHUB_WORKSPACE: cwd },
    }),
    [
      1,
      `::error file=a/b%2Cc%25.yaml,line=8,title=fieldgate undeclared-field::b,c%25.yaml:8: Service web: ${MISSPELT}`,
      `::notice file=a/widgets.yaml,line=1,title=fieldgate unchecked::widgets.yaml:1: ${unknown}`,
      totals,
    ],
  );
});
