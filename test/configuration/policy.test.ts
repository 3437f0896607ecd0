import { readFileSync } from 'node:fs';
import t from 'tap';
import { exactPattern } from '../../src/configuration/exemptions.js';
import { parseConfiguration } from '../../src/configuration/parse.js';
import { toPolicy } from '../../src/configuration/policy.js';
import { check, verdictsOn } from '../support/check.js';
import { service } from '../support/samples.js';

const flawed = service({ ports: [{ port: 80, 'some*Fake': 1 }] });

t.test('any rule can be an error, a warning or off', async (t) => {
  const documents = [service({ someFake: 1 }), service({ ports: [{}] }, 'b'), service({ type: 1 }, 'c')];
  const configuration = parseConfiguration(
    '\uFEFF---\r\n# levels\r\nrules: {undeclared-field: warning, missing-required: error, wrong-type: off}\r\n---\r\n',
  );
  t.strictSame(await check(documents, { configuration }), [
    'warning spec.someFake: undeclared field',
    'error spec.ports[0].port: required field is missing',
  ]);
  t.strictSame(parseConfiguration('rules: {wrong-type: false}\nexemptions:'), {
    rules: { 'wrong-type': 'off' },
    exemptions: [],
  });
  t.strictSame(parseConfiguration('# nothing'), { rules: {}, exemptions: [] });
});

t.test('an exemption holds where all that it names matches, until its last day ends', async (t) => {
  const context = {
    namespace: 'shop',
    release: 'front',
    chart: 'web',
    requester: { username: 'ci', groups: ['a', 'team'] },
  };
  const statusWith = async (exemption) =>
    (
      await verdictsOn([flawed], {
        ...context,
        configuration: { exemptions: [{ reason: 'known', ...exemption }] },
      })
    )[0].status;
  const day = (offset) => new Date(Date.now() + offset * 86_400_000).toISOString().slice(0, 10);
  const matching = {
    rule: 'undeclared-field',
    kind: 'Service',
    name: 'w*',
    path: 'spec.ports[*].*Fake',
    chart: 'web',
    release: '*',
    namespace: 's*p',
    user: 'ci',
    group: 'team',
    expires: day(0),
  };
  t.equal(await statusWith(matching), 'exempt');
  for (const key of Object.keys(matching)) {
    t.equal(await statusWith({ ...matching, [key]: key === 'expires' ? day(-1) : 'other' }), 'findings', key);
  }
  t.equal(await statusWith({ path: exactPattern('spec.ports[0].some*Fake') }), 'exempt');
  for (const path of [
    exactPattern('spec.*'),
    'spec.ports',
    '*ports*ports*',
    'spec.ports[0].some*\\*\\*Fake',
  ]) {
    t.equal(await statusWith({ path }), 'findings', path);
  }
});

t.test('a mistake in the file is named', async (t) => {
  const mistakes = {
    'rule: {}': 'rule: unknown key; did you mean "rules"?',
    'rules: {undeclared-fields: off}':
      'rules.undeclared-fields: unknown key; did you mean "undeclared-field"?',
    'rules: {wrong-type: warn}': 'rules.wrong-type: must be one of error, warning, off',
    'exemptions: [{kind: Pod}]': "exemptions[0]: must have required property 'reason'",
    'exemptions: [{kind: Pod, reson: a}]': 'exemptions[0].reson: unknown key; did you mean "reason"?',
    'exemptions: [{reason: a}]':
      'exemptions[0]: needs at least one of rule, kind, name, path, chart, release, namespace, user, group',
    'exemptions: [{kind: Pod, reason: a, expires: 30.6.2027}]':
      'exemptions[0].expires: must be a date such as 2027-06-30',
    'exemptions: [{kind: Pod, reason: a, expires: 2027-02-30}]': 'exemptions[0].expires: no such date',
    'rules: {}\nrules: {}': 'line 2: not valid YAML: a key is given twice',
    '[]': 'the configuration: must be object',
  };
  for (const [text, message] of Object.entries(mistakes))
    t.throws(() => parseConfiguration(text), { message });
});

t.test('the exemptions that the first release wrote still excuse what they did', async (t) => {
  const configuration = parseConfiguration(
    readFileSync('test/fixtures/first-release/exemptions.yaml', 'utf8'),
  );
  const manifest =
    'apiVersion: v1\nkind: Service\nmetadata: {name: web}\nspec:\n  someFake: 1\n  "odd key*": 1\n  ports: [{port: 80, name:secret}]';
  const [{ status, exempt }] = await verdictsOn([manifest], {
    configuration,
    namespace: 'default',
    release: 'shop',
  });
  t.strictSame([status, exempt.length], ['exempt', 3]);
});

t.test('a finding meets only the exemptions that may fit it', async (t) => {
  const exemptions = Array.from({ length: 5000 }, (_, index) => ({
    name: `web-${index}`,
    path: 'spec.*',
    reason: 'known',
  }));
  const { isExempt } = toPolicy({ exemptions });
  let reads = 0;
  const counted = (candidate) => new Proxy(candidate, { get: (target, key) => ++reads && target[key] });
  t.strictSame(
    [
      isExempt(counted({ name: 'web-4999', path: 'spec.a' })),
      isExempt(counted({ name: 'other', path: 'spec.a' })),
    ],
    [true, false],
  );
  t.ok(reads < 20, `${reads} reads`);
});
