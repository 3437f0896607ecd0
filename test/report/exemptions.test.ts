import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { parseConfiguration } from '../../src/configuration/parse.js';
import { parseYaml } from '../../src/manifest/yaml.js';
import { formatExemptions } from '../../src/report/exemptions.js';
import { addVerdicts, emptyResults } from '../../src/report/results.js';
import { CHART } from '../../tools/cluster/fieldgate.js';
import { run, succeed } from '../../tools/cluster/processes.js';
import { findProgram } from '../../tools/cluster/programs.js';
import { check, verdictsOn } from '../support/check.js';
import { needsPrograms } from '../support/needs.js';
import { service } from '../support/samples.js';
import { scratchFolder } from '../support/scratch.js';

const role = (name, more) => ({
  apiVersion: 'rbac.authorization.k8s.io/v1',
  kind: 'Role',
  metadata: { name },
  ...more,
});

t.test('the exemptions excuse exactly the errors of a report, and keep those in force', async (t) => {
  const context = { namespace: '1_000', release: 'yes' };
  const documents = [service({ someFake: 1, 'a\\\n\u202e': 1 }), role('*', { someFake: 1 })];
  const report = emptyResults();
  addVerdicts(report, await verdictsOn(documents, context));
  const current = {
    rules: { 'duplicate-key': 'off' },
    ignoreMutators: ['gatekeeper'],
    exemptions: [{ kind: 'Pod', reason: 'old', expires: '2030-01-01' }],
  };
  const text = formatExemptions(report, current, new Date('2027-01-02'));

  const configuration = parseConfiguration(text);
  t.has(configuration, current);
  t.strictSame(parseYaml(text).value, configuration, 'Helm reads the same');
  t.strictSame(await check(documents, { ...context, configuration }), []);
  const others = [service({ other: 1 }), service({ someFake: 1 }, 'other'), role('other', { someFake: 1 })];
  t.strictSame(await check(others, { ...context, configuration }), [
    'error spec.other: undeclared field',
    'error spec.someFake: undeclared field',
    'error someFake: undeclared field',
  ]);
});

t.test(
  'they reach the webhook through Helm, whatever a key or name holds',
  await needsPrograms('helm'),
  async (t) => {
    const odd = [
      ...'\0\t\n\x7f\x85\x9b\xa0\u2028\ufeff\ufffe\ud800"\'#é😀\u{e0001}',
      '{{ a }}',
      ': ',
      '\n---\n',
    ];
    const escaped = (object) =>
      JSON.stringify(object).replace(
        /[^ -~]/g,
        (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`,
      );
    const documents = odd.map((text, index) => escaped(role(`${index}${text}`, { [`key${text}`]: 1 })));
    const report = emptyResults();
    addVerdicts(report, await verdictsOn(documents));
    t.equal(report.summary.errors, odd.length);

    const values = join(scratchFolder(t), 'exemptions.yaml');
    writeFileSync(values, formatExemptions(report, {}, new Date()));
    const args = [
      'template',
      CHART,
      `--values=${values}`,
      '--show-only=templates/configmap.yaml',
      '--kube-version=1.34.0',
    ];
    const { data } = parseYaml(await succeed(run(await findProgram('helm'), args))).value;
    t.strictSame(await check(documents, { configuration: parseConfiguration(data['fieldgate.yaml']) }), []);
  },
);
