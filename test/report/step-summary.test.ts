import t from 'tap';
import { addVerdicts, emptyResults } from '../../src/report/results.js';
import { formatStepSummary } from '../../src/report/step-summary.js';
import { verdictsOn } from '../support/check.js';
import { service, widget } from '../support/samples.js';

async function resultsOf(...documents) {
  const results = emptyResults();
  addVerdicts(results, await verdictsOn(documents));
  return results;
}

t.test("errors come first, and a name's markup stays in its code block", async (t) => {
  const name = '```\n\n# <img src=x> [a](b)\r@team';
  const results = await resultsOf(widget({}, 'v1', 'Widget', name), service({ someFake: 1 }));
  t.equal(
    formatStepSummary(results, 'For 1 of the 1 unchecked, add: --flag').replace(/in.yaml:\d+/g, 'FILE'),
    `
### fieldgate

1 object checked: 1 error, 0 warnings, 1 unchecked

#### Errors

    FILE: error: Service web: spec.someFake: undeclared field [undeclared-field]

#### Unchecked

    FILE: unchecked: Widget \`\`\`\\u000a\\u000a# <img src=x> [a](b)\\u000d@team: no schema for this kind in example.com/v1

#### Next

    For 1 of the 1 unchecked, add: --flag
`,
  );
});

t.test("it stays within GitHub's limit, and counts what it leaves out", async (t) => {
  const results = await resultsOf(service({ someFake: 1 }));
  results.entries = Array(20_000).fill(results.entries[0]);
  const summary = formatStepSummary(results, undefined);
  t.ok(Buffer.byteLength(summary) < 2 ** 20);
  const shown = summary.match(/^ {4}in\.yaml/gm).length;
  t.ok(summary.endsWith(`\n${20_000 - shown} more are in the log.\n`));
});
