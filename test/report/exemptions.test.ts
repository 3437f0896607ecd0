import t from 'tap';
import { parseConfiguration } from '../../src/configuration/parse.js';
import { parseYaml } from '../../src/manifest/yaml.js';
import { formatExemptions } from '../../src/report/exemptions.js';
import { addVerdicts, emptyResults } from '../../src/report/results.js';
import { check, verdictsOn } from '../support/check.js';
import { service } from '../support/samples.js';

t.test('the exemptions excuse exactly the errors of a report, and keep those in force', async (t) => {
  const context = { namespace: '1_000', release: 'yes' };
  const documents = [service({ '*': 1, 'a\\\n\u202e': 1 })];
  const report = emptyResults();
  addVerdicts(report, await verdictsOn(documents, context));
  const current = {
    rules: { 'duplicate-key': 'off' },
    exemptions: [{ kind: 'Pod', reason: 'old', expires: '2030-01-01' }],
  };
  const text = formatExemptions(report, current, new Date('2027-01-02'));

  const configuration = parseConfiguration(text);
  t.has(configuration, current);
  t.strictSame(parseYaml(text).value, configuration, 'Helm reads the same');
  t.strictSame(await check(documents, { ...context, configuration }), []);
  t.strictSame(
    await check([service({ other: 1 }), service({ '*': 1 }, 'other')], { ...context, configuration }),
    ['error spec.other: undeclared field', 'error spec.*: undeclared field'],
  );
});
