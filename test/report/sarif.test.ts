import t from 'tap';
import { unchecked } from '../../src/pipeline/verdict.js';
import { addVerdicts, emptyResults } from '../../src/report/results.js';
import { formatSarif } from '../../src/report/sarif.js';

t.test('what scan finds in a cluster has the file and line that GitHub demands', async (t) => {
  const object = { namespace: 'shop', kind: 'Service', name: 'web' };
  const finding = {
    rule: 'undeclared-field',
    level: 'error',
    path: ['a'],
    fault: { type: 'undeclared' },
    hint: () => undefined,
  };
  const found = (subject, written) => ({
    status: 'findings',
    subject,
    exempt: [],
    findings: [{ ...finding, written: () => written }],
  });
  const inRelease = { ...object, release: 'shop', template: 'web/templates/service.yaml', line: 40 };
  const results = emptyResults();
  addVerdicts(results, [
    found(inRelease, { templateLine: 7 }),
    found(inRelease, { templateLine: 3, template: 'web/templates/_spec.tpl' }),
    found(object, undefined),
    unchecked({}, 'unavailable', 'cannot list releases'),
  ]);
  t.strictSame(
    JSON.parse(formatSarif(results, '1.0.0')).runs[0].results.map(
      ({ locations: [{ physicalLocation }] }) => physicalLocation,
    ),
    [
      ['web/templates/service.yaml', 7],
      ['web/templates/_spec.tpl', 3],
      ['cluster/shop/Service/web', 1],
      ['cluster', 1],
    ].map(([uri, startLine]) => ({ artifactLocation: { uri }, region: { startLine } })),
  );
});
