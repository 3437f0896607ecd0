import t from 'tap';
import { addGap, addVerdicts, emptyResults } from '../../src/report/results.js';
import { formatText } from '../../src/report/text.js';

const found = (name, written, { level = 'error', path = ['spec', 'a'], template = undefined } = {}) => ({
  status: 'findings',
  subject: { kind: 'Service', name, file: 'app.yaml', template },
  exempt: [],
  findings: [
    {
      rule: 'undeclared-field',
      level,
      path,
      fault: { type: 'undeclared' },
      hint: () => undefined,
      written: () => written,
    },
  ],
});

function told(...verdicts) {
  const results = emptyResults();
  addVerdicts(results, verdicts);
  return results.entries.filter(({ findings }) => findings.length > 0).map(({ subject }) => subject.name);
}

t.test('a mistake in a base is told once, and again where it is more than a warning', async (t) => {
  const base = { file: 'base.yaml', line: 7 };
  t.strictSame(told(found('a', base), found('b', base), found('c', { ...base, line: 8 })), ['a', 'c']);
  const warning = { level: 'warning' };
  t.strictSame(told(found('a', base, warning), found('b', base), found('c', base, warning)), ['a', 'b']);
});

t.test('findings that only seem to share a line are all told', async (t) => {
  t.strictSame(told(found('a', { line: 1 }), found('b', { line: 1 })), ['a', 'b'], 'in a plain file');
  const release = { file: 'app.yaml', line: 3 };
  const inTemplate = (name) => found(name, release, { template: `${name}.yaml` });
  t.strictSame(told(inTemplate('a'), inTemplate('b'), inTemplate('a')), ['a', 'b'], 'at their release');
});

t.test('what a reader could not render is told once for each place', async (t) => {
  const results = emptyResults();
  const add = (file, reason, more = {}) =>
    addGap(results, { file }, { cause: 'unreadable', reason, ...more });
  for (const file of ['a', 'a', 'b']) add(file, 'no build');
  add('c', 'no build', { isExcused: true });
  for (const file of ['d', 'e']) add(file, 'no helm', { isGeneral: true });
  t.equal(
    formatText(results, false),
    `a: unchecked: no build
b: unchecked: no build
d: unchecked: no helm
0 objects checked: 0 errors, 0 warnings, 3 unchecked
`,
  );
});
