import { readFileSync } from 'node:fs';
import t from 'tap';
import { fieldgate } from '../../tools/cluster/fieldgate.js';
import { crd, objectOf, service, stream, text, widget } from '../support/samples.js';

const FLAWED =
  '# Source: web/templates/service.yaml\napiVersion: v1\nkind: Service\nmetadata:\n  name: web\nspec:\n  loadBalancerIp: a\n  clusterIP: None\n';
const finding = (file) =>
  `${file}:7: error: Service web (web/templates/service.yaml): spec.loadBalancerIp: undeclared field; did you mean "loadBalancerIP"? [undeclared-field]\n`;
const hookRole = {
  apiVersion: 'rbac.authorization.k8s.io/v1',
  kind: 'ClusterRole',
  metadata: { name: 'a', annotations: { 'helm.sh/hook': 'pre-install' } },
  rules: [{ apiGroups: ['*'], resources: ['*'], verbs: ['*'] }],
};

const cwd = t.testdir({
  'flawed.yaml': FLAWED,
  'sound.yaml': stream(service()),
  'widget.yaml': stream(widget({ sise: 'a' })),
  'crd.yaml': stream(crd({ v1: objectOf({ size: text }) })),
  'other-chart.yaml': stream(hookRole, crd({ v1: objectOf({ sise: text }) })),
  'broken-crd.yaml': stream(crd({})),
  'broken.yaml': 'a: 1\n b: 2\n',
  'utf16.yaml': Buffer.from(`\uFEFF${FLAWED}`, 'utf16le'),
  'config.yaml': 'exemptions: [{chart: web, release: shop, namespace: prod, reason: known}]',
  empty: {},
  outer: { inner: { 'sound.yaml': stream(service()) } },
  folder: {
    'a.YAML': `\uFEFF${FLAWED.replaceAll('\n', '\r\n')}`,
    'values.yaml': 'kind: Deployment',

    'notes.txt': '{',
    deep: { 'b.yml': FLAWED, 'c.json': JSON.stringify(service()), loop: t.fixture('symlink', '..') },
  },
});
const check = (args, input?) => fieldgate(['check', ...args.split(' ')], { cwd, input });

t.test('files, folders and standard input', async (t) => {
  t.strictSame(await check('sound.yaml'), {
    code: 0,
    stdout: '1 object checked: 0 errors, 0 warnings\n',
    stderr: '',
  });
  t.strictSame(await check('-', FLAWED), {
    code: 1,
    stdout: `${finding('stdin')}1 object checked: 1 error, 0 warnings\n`,
    stderr: '',
  });
  t.strictSame(await check('folder'), {
    code: 1,
    stdout: `${finding('folder/a.YAML')}${finding('folder/deep/b.yml')}3 objects checked: 2 errors, 0 warnings, 1 other YAML document passed over\n`,
    stderr: '',
  });
});

t.test('paths that overlap are read once, and no folder is taken for empty', async (t) => {
  const once = { code: 0, stdout: '1 object checked: 0 errors, 0 warnings\n', stderr: '' };
  t.strictSame(await check('outer/inner/sound.yaml outer'), once);
  t.strictSame(await check('outer/inner outer'), once);
});

t.test('a kind with no schema fails the run, unless its CRD is given or that is excused', async (t) => {
  const unchecked = 'widget.yaml:2: unchecked: Widget one: no schema for this kind in example.com/v1';
  t.match(await check('widget.yaml'), { code: 2, stdout: unchecked });
  t.match(await check('widget.yaml --ignore-missing-schemas'), { code: 0, stdout: unchecked });
  t.equal((await check('widget.yaml --crds crd.yaml')).code, 1);
  t.equal((await check('widget.yaml crd.yaml')).code, 1);
  t.equal(
    (await check('widget.yaml crd.yaml other-chart.yaml')).code,
    1,
    "another chart's hook excuses nothing",
  );
});

t.test('--kube-version chooses the schemas', async (t) => {
  const input = stream(service({ trafficDistribution: 'PreferClose' }));
  t.strictSame(
    [(await check('- --kube-version v1.29.4', input)).code, (await check('-', input)).code],
    [1, 0],
  );
  t.match(await check('- --kube-version 1.20', input), { code: 2, stderr: 'Bundled are 1.29' });
});

t.test('bad input is one line and status 2, and the other files are still checked', async (t) => {
  const faults = {
    'none.yaml': 'none.yaml: unchecked: no such file or directory',
    'broken.yaml': 'broken.yaml:2: unchecked: not valid YAML: bad indentation, or a value that needs quotes',
    'utf16.yaml': 'utf16.yaml: unchecked: not UTF-8 text; save it with the UTF-8 encoding',

    '-': 'stdin: unchecked: it is empty; did the command before the pipe fail?',
    '--crds broken-crd.yaml': 'broken-crd.yaml:2: unchecked: broken CRD: it has no spec.versions',
    '--crds sound.yaml': 'sound.yaml: unchecked: given with --crds, but holds no CRD',
  };
  for (const [args, line] of Object.entries(faults)) {
    const stdout = `${line}\n${finding('flawed.yaml')}1 object checked: 1 error, 0 warnings, 1 unchecked\n`;
    t.strictSame(await check(`${args} flawed.yaml --ignore-missing-schemas`), {
      code: 2,
      stdout,
      stderr: '',
    });
  }
  const nothing = '0 objects checked: 0 errors, 0 warnings, 1 unchecked\n';
  t.same(await check('empty'), {
    code: 2,
    stdout: `empty: unchecked: the folder has no .yaml, .yml or .json file\n${nothing}`,
    stderr: '',
  });
  t.same(await check('-', 'replicas: 1'), {
    code: 2,
    stdout: `stdin:1: unchecked: not a Kubernetes object: it has no apiVersion and kind\n${nothing}`,
    stderr: '',
  });
});

t.test('exemptions apply as they do in the cluster', async (t) => {
  t.match(await check('flawed.yaml --config config.yaml --release shop --namespace prod'), {
    code: 0,
    stdout: '1 exempt',
  });
  t.equal((await check('flawed.yaml --config config.yaml')).code, 1);
});

t.test('JSON, SARIF and JUnit', async (t) => {
  const output = async (format) =>
    (await check(`flawed.yaml widget.yaml sound.yaml --output ${format}`)).stdout;
  const nowhere = { namespace: null, release: null };
  const [path, hint] = ['spec.loadBalancerIp', 'did you mean "loadBalancerIP"?'];
  const reason = 'no schema for this kind in example.com/v1';
  t.strictSame(JSON.parse(await output('json')), {
    findings: [
      {
        rule: 'undeclared-field',
        level: 'error',
        apiVersion: 'v1',
        kind: 'Service',
        name: 'web',
        ...nowhere,
        file: 'flawed.yaml',
        line: 7,
        template: 'web/templates/service.yaml',
        chart: 'web',
        path,
        message: 'undeclared field',
        hint,
        reason: null,
        templateLine: null,
        valuesPath: null,
        defaultsPath: null,
      },
    ],
    unchecked: [
      {
        apiVersion: 'example.com/v1',
        kind: 'Widget',
        name: 'one',
        ...nowhere,
        file: 'widget.yaml',
        line: 2,
        template: null,
        chart: null,
        cause: 'no-schema',
        reason,
      },
    ],
    notes: [],
    summary: { checked: 2, errors: 1, warnings: 0, exempt: 0, unchecked: 1, skipped: 0 },
  });

  const result = (ruleId, text, uri, startLine) => ({
    ruleId,
    level: 'error',
    message: { text },
    locations: [{ physicalLocation: { artifactLocation: { uri }, region: { startLine } } }],
  });
  const [run] = JSON.parse(await output('sarif')).runs;
  t.strictSame(run.invocations, [{ executionSuccessful: false }]);
  t.strictSame(run.results, [
    result(
      'undeclared-field',
      `Service web (web/templates/service.yaml): ${path}: undeclared field; ${hint}`,
      'flawed.yaml',
      7,
    ),
    result('unchecked', `Widget one: not checked: ${reason}`, 'widget.yaml', 2),
  ]);

  t.equal(
    await output('junit'),
    `<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="fieldgate" tests="3" failures="1" errors="1">
  <testsuite name="fieldgate" tests="3" failures="1" errors="1" skipped="0">
    <testcase classname="flawed.yaml" name="Service web (web/templates/service.yaml)"><failure message="1 finding">flawed.yaml:7: error: ${path}: undeclared field; did you mean &#34;loadBalancerIP&#34;? [undeclared-field]</failure></testcase>
    <testcase classname="widget.yaml" name="Widget one"><error message="${reason}"></error></testcase>
    <testcase classname="sound.yaml" name="Service web"></testcase>
  </testsuite>
</testsuites>
`,
  );
});

t.test('help, version and a wrong flag', async (t) => {
  t.match(await check('--help'), { code: 0, stdout: 'Examples:' });
  t.strictSame(
    (await fieldgate(['--version'])).stdout.trim(),
    JSON.parse(readFileSync('package.json', 'utf8')).version,
  );
  t.match(await check('--outptu json'), { code: 2, stderr: 'Did you mean --output?' });
});
