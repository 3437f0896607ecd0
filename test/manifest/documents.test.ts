import { isDeepStrictEqual } from 'node:util';
import * as fc from 'fast-check';
import { dump } from 'js-yaml';
import t from 'tap';
import { readDocuments } from '../../src/manifest/documents.js';
import { parseYaml } from '../../src/manifest/yaml.js';
import { SEED } from '../support/random.js';

const head = 'apiVersion: v1\nkind: Pod\n';
const POD = { apiVersion: 'v1', kind: 'Pod' };
const read = (text, options?) => [...readDocuments(text, options)];
const outcomes = (text) =>
  read(text).map(
    (d) => `${d.place.line} ${d.status === 'manifest' ? d.type.kind : `${d.status}: ${d.reason}`}`,
  );

t.test('scalars are read as Helm and kubectl read them', async (t) => {
  const scalars = [
    ['yes', true],
    ['On', true],
    ['N', false],
    ['off', false],
    ['yEs', 'yEs'],
    ['~', null],
    ['NULL', null],
    ['0644', 420],
    ['0o17', 15],
    ['089', 89],
    ['0x1F', 31],
    ['0b11', 3],
    ['1_000', 1000],
    ['-0', 0],
    ['+1', 1],
    ['1e3', 1000],
    ['.5', 0.5],
    ['1.', 1],
    ['.1_1', 0.11],
    ['.5_', '.5_'],
    ['._5', '._5'],
    ['1__', 1],
    ['-0xf000000000000000', '-0xf000000000000000'],
    ['12345e678', '12345e678'],
    ['0xffffffffffffffffff', '0xffffffffffffffffff'],
    ['1.2.3', '1.2.3'],
    ['12:30', '12:30'],
    ['2024-05-01', '2024-05-01'],
    ['/1', '/1'],
    ['=', '='],
    ['100m', '100m'],
    ['"yes"', 'yes'],
    ['!!str 1', '1'],
    ['!!int "1"', 1],
    ['!!binary dGV4dA==', 'dGV4dA=='],
    ['!custom 1', '1'],
  ];
  for (const [text, value] of scalars) t.strictSame(parseYaml(`a: ${text}`).value.a, value, text);
});

t.test('what only Go reads, or reads otherwise, is read as Go does', async (t) => {
  const cases = [
    [String.raw`[ "it\'s", "a\\'b", 'c\', d\'e ]`, ["it's", "a\\'b", 'c\\', "d\\'e"]],
    ['a: |#c\n  x: |#d\nb: >-#c\n  z', { a: 'x: |#d\n', b: 'z' }],
    ['a:\n  b:\n  |-\n    c:\n    |\n  d: 1', { a: { b: 'c:\n|', d: 1 } }],
    ['a: [--listen=host:, "b:, c", ::]', { a: ['--listen=host:', 'b:, c', '::'] }],
    ['{a: 1, b:, "c":}', { a: 1, 'b:': null, c: null }],
    ['a: !secret', { a: '' }],
    ['a: &a\n!!merge <<: {b: 1}', { a: null, b: 1 }],
    [
      'a: &a {k: 1}\nb: &b\n  !!merge <<: *a\n  j: 2\nc: *b',
      { a: { k: 1 }, b: { k: 1, j: 2 }, c: { k: 1, j: 2 } },
    ],
    ['- &a {k: 1}\n- &b # note\n\n  !!merge <<: *a\n- !!merge <<: *b', [{ k: 1 }, { k: 1 }, { k: 1 }]],
    [
      'a: &a\n  !!str 1: b\nc: &c\n  !!str 2\nd: |\n  e: &e\n    !!str f: g\n',
      { a: { 1: 'b' }, c: '2', d: 'e: &e\n  !!str f: g\n' },
    ],
    ['a: !!map\n  &k b: c\nd: *k', { a: { b: 'c' }, d: 'b' }],
    [
      '1234567890123456789: a\n1234567890123456788: b',
      { '1234567890123456789': 'a', '1234567890123456788': 'b' },
    ],
  ];
  for (const [text, value] of cases) t.strictSame(parseYaml(text).value, value, text);
});

t.test('JSON objects may follow one another', async (t) => {
  const pod = JSON.stringify({ apiVersion: 'v1', kind: 'Pod', note: '"}{' });
  t.strictSame(outcomes(`${pod}${pod}\r\n\r\n${pod.replaceAll(',', ',\n')} ${pod}\n{"a": }}`), [
    '1 Pod',
    '1 Pod',
    '3 Pod',
    '5 Pod',
    '6 unreadable: not valid YAML',
  ]);
  t.strictSame(outcomes(`{"apiVersion": v1, "kind": Pod, note: '}{'}`), ['1 Pod']);
});

t.test('what Helm prints around manifests is passed over', async (t) => {
  const pulled = `Pulled: registry.example.com/web:1.4.0\nDigest: sha256:${'a'.repeat(64)}\n`;
  const rendered = `---\n# Source: web/templates/pod.yaml\n${head}`;
  const status = 'NAME: shop\nLAST DEPLOYED: Mon Jan  4 05:21:03 2027\nSTATUS: pending-install\n';
  const report = `${status}USER-SUPPLIED VALUES:\n{}\n\nHOOKS:\n${rendered}MANIFEST:\n${rendered}\nNOTES:\na: [\n---\n${head}`;
  const upgrade = `Release "shop" has been upgraded. Happy Helming!\n${report}`;
  const linesOf = (text) => read(text).map((d) => (isDeepStrictEqual(d.object, POD) ? d.place.line : d));
  t.strictSame(linesOf(pulled + rendered + pulled + rendered), [5, 11]);
  t.strictSame(linesOf(report), [10, 15]);
  t.strictSame(
    linesOf((pulled + upgrade + upgrade + rendered).replaceAll('\n', '\r\n')),
    [13, 18, 36, 41, 51],
  );
  t.strictSame(outcomes(status), ['1 other: not a Kubernetes object: it has no apiVersion and kind']);
});

t.test('keys that YAML turns into booleans are found', async (t) => {
  const keysOf = (text) => read(head + text)[0].booleanKeys ?? [];
  t.strictSame(keysOf('data: {x: 1, y: 2}\nlist:\n- Off: 1\n  ? yes\n  : 2'), [
    ['data', 'true'],
    ['list', 0, 'false'],
    ['list', 0, 'true'],
  ]);
  t.strictSame(keysOf('data: {"y": on, true: no, a: [n]}\ntext: |\n  y: 1'), []);
});

t.test('a file as people save it reads like a clean one', async (t) => {
  const clean = `${head}---\n${head}`;
  const variants = {
    CRLF: clean.replaceAll('\n', '\r\n'),
    CR: `# a\n${clean}`.replaceAll('\n', '\r'),
    'a BOM': `\uFEFF${clean}`,
    'a BOM before each document': `\uFEFF${head}---\n\uFEFF${head}`,
    'a BOM before a separator': `\uFEFF---\n${head}\uFEFF---\n${head}`,
    'comments and empty documents': `# a\n---\n\n--- # b\n${clean}---\nnull\n---`,
    'a directive and end markers': `%YAML 1.1\n---\n${head}...\n---\n${head}...\n`,
    'content on the separator line': `${head}---${head}`,
    'JSON with tabs':
      '{\n\t"apiVersion": "v1",\n\t"kind": "List",\n\t"items": [\n\t\t{"apiVersion":"v1","kind":"Pod"},\n\t\t{"apiVersion":"v1","kind":"Pod"}\n\t]\n}',
    'a typed list': 'apiVersion: v1\nkind: PodList\nitems: [{}, {}]',
  };
  for (const [name, text] of Object.entries(variants))
    t.strictSame(
      read(text).map((d) => d.object ?? d.reason),
      [POD, POD],
      name,
    );
});

t.test('a broken document gives its line and cause, and hides no other', async (t) => {
  t.strictSame(
    outcomes(
      `${head}---\n${head}a:\n\tb: 1\n---\nkind: Pod\nmetadata: {}\n---\nkind: Deployment\n---\n- ${JSON.stringify({ apiVersion: 'v1', kind: 'Pod' })}\n---\na: {{ x }\n---\n${head}`,
    ),
    [
      '1 Pod',
      '7 unreadable: not valid YAML: a tab is used for indentation',
      '9 unreadable: the object has no apiVersion',
      '12 other: not a Kubernetes object: it has no apiVersion and kind',
      '14 unreadable: a bare list of objects; wrap it in "kind: List"',
      '17 unreadable: not valid YAML: a quote or bracket is never closed; if this is a template, check its rendered output',
      '18 Pod',
    ],
  );
});

t.test('no-break spaces are named as the likely cause', async (t) => {
  const reasonOf = (text) => read(head + text)[0].reason;
  t.match(reasonOf('metadata:\n  name:\u00a0web\n  namespace: shop'), /; replace its no-break spaces/);
  t.notMatch(reasonOf('a: 5\u00a0km\nb: ['), /no-break/);
});

t.test('an alias that holds itself is refused', async (t) => {
  t.strictSame(
    read(`${head}a: &a [*a]`).map(({ status }) => status),
    ['limit'],
  );
});

t.test('a path has its line, and a document its template', async (t) => {
  const [, { locate, place }] = read(
    `${head}---\n# Source: web/templates/pod.yaml\n${head}list:\n  -\n  - a: 1\n    b:\n      c: {d, e: 1}\n  - x\nlast: 1`,
  );
  t.strictSame(place, { file: undefined, line: 5, template: 'web/templates/pod.yaml' });
  t.strictSame(
    [
      ['list'],
      ['list', 1, 'a'],
      ['list', 1, 'b', 'c', 'e'],
      ['list', 2],
      ['last'],
      ['list', 1, 'b', 'none'],
    ].map((path) => locate(path).line),
    [7, 9, 11, 12, 13, 10],
  );
});

t.test('a template is known across a second separator, for one document', async (t) => {
  t.strictSame(
    read(`---\n# Source: web/templates/pod.yaml\n---\n${head}---\n${head}`).map(
      ({ place }) => place.template,
    ),
    ['web/templates/pod.yaml', undefined],
  );
});

t.test('repeated keys are found, per list item, and a merge is not one', async (t) => {
  const documents = read(
    'apiVersion: v1\nkind: List\nitems:\n- &a {apiVersion: v1, kind: Pod, x: 1}\n- {<<: *a, x: 2, z: [{k: 1, k: 2}]}',
  );
  t.strictSame(
    documents.map(({ repeatedKeys }) => repeatedKeys),
    [[], [['z', 0, 'k']]],
  );
});

t.test('of an explicit key and a merged one, the later wins, as in Helm and kubectl', async (t) => {
  const cases = {
    '{a: 1, <<: {a: 2}}': { a: 2 },
    '{<<: {a: 2, b: 2}, a: 1}': { a: 1, b: 2 },
    '{<<: {a: 1}, <<: {a: 2}}': { a: 2 },
    '<<: {a: 1}\n? b\n: c': { a: 1, b: 'c' },
    '{a: 0, <<: [{a: 1}, {a: 2}]}': { a: 1 },
    '{a: 1, "<<": {a: 2}}': { a: 1, '<<': { a: 2 } },
    'a: 1\nb:\n<<:\n  a: 2\nc:\n  - x\nd:': { a: 2, b: null, c: ['x'], d: null },
  };
  for (const [text, value] of Object.entries(cases)) t.strictSame(parseYaml(text).value, value, text);
});

t.test('any data survives being written as JSON or YAML and read back', async (t) => {
  const plainKeys = (_, value) =>
    value?.constructor === Object
      ? Object.fromEntries(Object.entries(value).map(([key, child]) => [`k${key}`, child]))
      : value;
  const property = fc.property(fc.jsonValue(), (value) => {
    const object = { apiVersion: 'v1', kind: 'Pod', spec: JSON.parse(JSON.stringify(value), plainKeys) };
    const texts = [JSON.stringify(object, null, 2), dump(object, { forceQuotes: true })];
    return texts.every((text) => JSON.stringify(read(text)[0].object) === JSON.stringify(object));
  });
  await t.resolves(fc.assert(property, { seed: SEED, numRuns: 500 }));
});

t.test('any text gives documents, with no exception and no quotation', async (t) => {
  const tokens = [
    ...'\n\n\n  :-[]{},&*!|>#?"\'%\t\0',
    '---',
    ': ',
    '- ',
    '<<: ',
    '...',
    head,
    'SECRET',
    'a: 1\n',
    'items',
    'List',
    'y',
    '\\',
  ];
  const property = fc.property(
    fc.array(fc.constantFrom(...tokens), { maxLength: 30, size: 'max' }),
    (parts) =>
      read(parts.join('')).every((d) =>
        d.status === 'manifest' ? d.locate(['a', 0]).line > 0 : !d.reason.includes('SECRET'),
      ),
  );
  await t.resolves(fc.assert(property, { seed: SEED, numRuns: 20_000 }));
});
