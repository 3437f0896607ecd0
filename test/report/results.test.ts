import t from 'tap';
import { checkApplied } from '../../src/pipeline/applied.js';
import { toPolicy } from '../../src/configuration/policy.js';
import { toManifest } from '../../src/manifest/manifest.js';
import { addVerdicts, emptyResults } from '../../src/report/results.js';
import { formatText } from '../../src/report/text.js';
import { builtins } from '../support/check.js';
import { crd } from '../support/samples.js';

t.test('a search that stops after an error reports the error, and the rest as unchecked', async (t) => {
  const nested = (depth) => (depth === 0 ? {} : { not: nested(depth - 1) });
  const object = { someFake: 1, ...crd({ v1: nested(300) }) };
  for (const itself of [undefined, toManifest(crd({ v1: {} }))]) {
    const applied = { subject: {}, object, written: toManifest(object), itself };
    const report = emptyResults();
    addVerdicts(report, await checkApplied(applied, { policy: toPolicy({}), schemas: builtins }));
    t.equal(
      formatText(report, false),
      `cluster: error: CustomResourceDefinition widgets.example.com: someFake: undeclared field [undeclared-field]
cluster: unchecked: CustomResourceDefinition widgets.example.com: nesting is deeper than the limit of 256 levels
1 object checked: 1 error, 0 warnings, 1 unchecked
`,
    );
  }
});
