import t from 'tap';
import { chartOf, file, linesOfRelease } from '../support/charts.js';
import { check } from '../support/check.js';
import { configMap, stream } from '../support/samples.js';

const VERB = 'printf was given nothing, or a value of another type';
const NOTHING = 'a template printed a value that is not set';
const MAP = 'a template printed a map where it expects text';
const EXPONENT = 'a template printed a large integer with an exponent; put the number in quotes';
const garbled = (key, what) => `warning data.${key}: garbled value; ${what}`;

t.test('what Go prints for a value that a template did not expect is found, and not shown', async (t) => {
  const samples = {
    'api.%!s(<nil>)': VERB,
    '%!d(float64=80)': VERB,
    'a%!(EXTRA string=b)': VERB,
    '<no value>': NOTHING,
    'db:<nil>': NOTHING,
    'map[repository:shop tag:next]': MAP,
    '[map[]]': MAP,
    '2e+06': EXPONENT,
    '--max=1.048576e+06Mi': EXPONENT,
    'shop:2.0260101e+07': EXPONENT,
  };
  for (const [text, what] of Object.entries(samples)) {
    t.strictSame(await check([configMap('a', { key: text })]), [garbled('key', what)], text);
  }
});

t.test('text that only looks like it is left alone', async (t) => {
  const texts = [
    'map[string]string',
    'heatmap[a:b]',
    '1e6',
    '1e-06',
    '1e+03',
    '1.23456789e+06',
    'ab3e+12',
    '100%!',
  ];
  t.strictSame(await check([configMap('a', { ...texts })]), []);
});

t.test("a Secret's data is decoded first", async (t) => {
  const secret = { ...configMap('a', { url: btoa('db://%!s(<nil>)'), sound: btoa('a') }), kind: 'Secret' };
  t.strictSame(await check([secret]), [garbled('url', VERB)]);
});

t.test('a text that the chart or the values hold themselves is meant', async (t) => {
  const manifest = stream(configMap('a', { rule: 'a:\n  b > 1e+09\n' }));
  const linesWith = (chart, config = {}) => linesOfRelease({ manifest, chart, config });
  const chart = chartOf('web', { 'a.yaml': '{{ .Values.rule }}' });
  t.strictSame(await linesWith(chart, { rule: '2e+09' }), [garbled('rule', EXPONENT)]);
  t.strictSame(await linesWith(chart, { rule: 'b > 1e+09' }), []);
  t.strictSame(await linesWith({ ...chart, values: { rule: ['1e+09'] } }), []);
  t.strictSame(await linesWith({ ...chart, files: [file('rules.yaml', 'b > 1e+09')] }), []);
  t.strictSame(await linesWith(chartOf('web', { 'a.yaml': 'b > 1e+09' })), []);
});

t.test('where the chart is not at hand, a script may hold such text on purpose', async (t) => {
  const object = configMap('a', { script: 'set -e\ntest $a = "<no value>"', conf: 'a: 1\nb: %!s(<nil>)' });
  const manifest = `# Source: web/charts/cache/templates/a.yaml\n${JSON.stringify(object)}`;
  t.strictSame(await check([object]), [garbled('conf', VERB)]);
  t.strictSame(await linesOfRelease({ manifest }), [garbled('conf', VERB)]);
});

t.test('a key that YAML reads as a boolean is found, unless it is in quotes', async (t) => {
  t.strictSame(await check(['apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {y: a, "n": b}']), [
    `${garbled('true', 'YAML reads a key such as y, no or on as a boolean')}; put it in quotes`,
  ]);
});
