import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { needsPrograms } from '../support/needs.js';
import { chartIn, MISSPELT, repository, writeFiles, yaml } from '../support/repository.js';
import { service } from '../support/samples.js';

const programs = await needsPrograms('helm', 'kustomize');
const misspelt = (name) => yaml(service({ loadBalancerIp: '192.0.2.1' }, name));

t.test("a team starts from today's errors, and is stopped only by a new one", programs, async (t) => {
  const overlay = (name) => ({
    [`${name}/kustomization.yaml`]: yaml({ resources: ['../base'], namePrefix: `${name}-`, namespace: name }),
  });
  const { cwd, check } = await repository(t, {
    'base/kustomization.yaml': yaml({ resources: ['service.yaml'] }),
    'base/service.yaml': misspelt('web'),
    ...overlay('staging'),
    ...overlay('production'),
    ...chartIn('chart'),
    'chart/values.yaml': 'port: 80\nservice:\n  someFake: 1\n',
  });
  t.equal((await check()).at(-1), '3 objects checked: 2 errors, 0 warnings');

  const [, ...exemptions] = await check('. --output exemptions');
  writeFiles(cwd, { '.fieldgate.yaml': exemptions.join('\n') });
  t.strictSame(await check(), [0, '3 objects checked: 0 errors, 0 warnings, 3 exempt']);

  writeFiles(cwd, { 'new.yaml': misspelt('cart') });
  t.match(await check(), [1, `error: Service cart: ${MISSPELT}`, '4 objects checked: 1 error']);
  const [, ...renewed] = await check('. --output exemptions');
  t.equal(renewed.filter((line) => line.includes('- rule:')).length, 4, 'those in force are kept');
});

t.test("a chart's unread defaults are one line, and JSON has each", programs, async (t) => {
  const { check } = await repository(t, {
    ...chartIn('web'),
    'web/values.yaml': 'port: 80\nservice: {}\nalpha: 1\nbravo: 1\ncharlie: 1\ndelta: 1\n',
  });
  t.strictSame(await check('web'), [
    0,
    'web/values.yaml:3: warning: chart web: no template reads 4 defaults: alpha, bravo, charlie and 1 more, which --output json lists [unused-value]',
    '1 object checked: 0 errors, 4 warnings',
  ]);
  const [, ...json] = await check('web --output json');
  t.strictSame(
    JSON.parse(json.join('\n')).findings.map(({ path, line }) => `${line} ${path}`),
    ['3 alpha', '4 bravo', '5 charlie', '6 delta'],
  );
});

t.test("--output github adds to the step's summary, and a run does not fail for want of it", async (t) => {
  const { outside, env, check } = await repository(
    t,
    { 'a.yaml': misspelt('web'), '../step': 'Before\n' },
    [],
  );
  const checkInto = (name) =>
    check('a.yaml --output github', { env: { ...env, GITHUB_STEP_SUMMARY: join(outside, name) } });
  await checkInto('step');
  const summary = readFileSync(join(outside, 'step'), 'utf8');
  t.match(summary, /^Before\n\n### fieldgate\n/);
  t.match(summary, `error: Service web: ${MISSPELT}`);
  const lines = await checkInto('none/step');
  t.strictSame(
    [lines[0], lines.at(-1)],
    [1, "fieldgate: the step's summary was not written: no such file or directory"],
  );
});
