import t from 'tap';
import { keepingTraces } from '../../src/templates/trace-values.js';
import { linesOfRelease, chartOf, file } from '../support/charts.js';

const UNUSED = ': the chart does not use this value';

async function unusedIn(template, config, chart = {}, more = {}) {
  const templates = { 'a.yaml': `{{ .Values.label }}${template}`, 'b.yaml': '{{ .Values.inFile }}' };
  const lines = await linesOfRelease({ config, chart: chartOf('web', templates, chart), ...more });
  return lines.map((line) => line.replace('warning ', '').replace(UNUSED, ''));
}

t.test('a value that no template reads is found, through every way of reaching its neighbour', async (t) => {
  const templates = [
    '{{ .Values.image.tag }}',
    '{{- with .Values.image }}{{ .tag | quote }}{{ end -}}',
    '{{ with.Values.image }}{{ .tag }}{{ end }}',
    '{{ $image := .Values.image | default dict }}{{ if $image }}{{ $image.tag }}{{ end }}',
    '{{ range list 1 }}{{ ($.Values.image).tag }}{{ end }}',
    '{{ index .Values "image" "tag" }}{{/* .Values.image.old }} */}}',
    '{{ dig "image" "tag" "}}" .Values.AsMap }}',
    '{{ if false }}{{ else if hasKey .Values.image "tag" }}{{ end }}',
    '{{ define "x" }}{{ .it.tag }}{{ end }}{{ include "x" (dict "it" .Values.image) }}',
    '{{ define "x" }}{{ toYaml . }}{{ end }}{{ include (print $.Template.BasePath "/b.yaml") . }}{{ .Values.image.tag }}',
    '{{ $_ := set . "mode" "tag" }}{{ index .Values.image .mode }}',
    '{{ range list "ag" "ip" }}{{ get $.Values.image (printf "t%s" .) }}{{ end }}',
    '{{ $at := .Values }}{{ range splitList "." "image.tag" }}{{ $at = index $at . }}{{ end }}{{ $at }}',
    '{{ $paths := append (list "image.tag") "label" }}{{ range $paths }}{{ $at := $.Values }}{{ range split "." . }}{{ $at = index $at . }}{{ end }}{{ $at }}{{ end }}',
    '{{ $_ := set $ "Values" (mergeOverwrite .Values.defaults $.Values) }}{{ .Values.image.tag }}',
    '{{ $all := dict }}{{ $_ := merge $all (deepCopy .Values) }}{{ $all.image.tag }}',
    '{{ define "x" }} {{ toYaml .Values }} {{ end }}{{ (include "x" . | fromYaml).image.tag }}',
    '{{ toYaml (pick .Values.image "tag") }}',
    '{{ define "web.tag" }}{{ .tag }}{{ end }}{{ define "x" }}{{ . }}{{ end }}{{ include (printf "web.%s" .Values.label) .Values.image }}',
    '{{ (index .Values .Values.label).tag }}{{ .Values.image.name }}',
  ];
  for (const template of templates) {
    t.strictSame(
      await unusedIn(template, { image: { tag: 'a', old: 'b' }, gone: 1 }),
      ['image.old', 'gone'],
      template,
    );
  }
});

t.test('a map that is taken whole, ranged over or indexed by a computed key may hold anything', async (t) => {
  const templates = [
    '{{ toYaml .Values.map }}',
    '{{ with .Values.map }}{{ . | toJson }}{{ end }}',
    '{{ range $key, $value := .Values.map }}{{ end }}',
    '{{ keys .Values.map }}',
    '{{ index .Values.map .Values.label }}',
    '{{ index .Values.map (.Values.label | default "a") }}',
    '{{ $key := "a" }}{{ if true }}{{ $key = .Values.label }}{{ end }}{{ get .Values.map $key }}',
    '{{ $all := dict }}{{ $_ := merge $all .Values.map }}{{ toYaml $all }}',
    '{{ $all := dict }}{{ $_ := set $all "a" .Values.map }}{{ toYaml $all }}',
    '{{ $all := list }}{{ range until 2 }}{{ toYaml $all }}{{ $all = append $all $.Values.map }}{{ end }}',
    '{{ $at := .Values }}{{ range splitList "." .Values.label }}{{ $at = index $at . }}{{ end }}',
    '{{ range list .Values.map }}{{ toYaml . }}{{ end }}',
    '{{ define "x" }}{{ range . }}{{ include "x" . }}{{ end }}{{ end }}{{ include "x" (list (list (list .Values.map))) }}',
    '{{ define "x" }}a: {{ toYaml . }}{{ end }}{{ if (include "x" .Values.map | fromYaml).a }}{{ end }}',
    '{{ if eq (toYaml .Values.map) "" }}{{ end }}',
    '{{ toYaml .Values.map | sha256sum }}',
    '{{ tpl (printf "{{ .Values.map.%s }}" .Values.label) . }}',
  ];
  for (const template of templates) {
    const lines = await unusedIn(`{{ .Values.map.known }}${template}`, { map: { other: { any: 1 } } });
    t.strictSame(lines, [], template);
  }
});

t.test('a top-level key that a computed name may reach is passed over, and says so', async (t) => {
  t.strictSame(await unusedIn('{{ (index .Values .Values.label).port }}', { worker: { port: 1 }, gone: 1 }), [
    'gone',
    'passed over worker',
  ]);
});

t.test('the items of a list, and the entries of a map, are followed too', async (t) => {
  const template =
    '{{ range .Values.hosts }}{{ .host }}{{ end }}{{ range .Values.ports }}{{ .port }}{{ end }}';
  t.strictSame(
    await unusedIn(template, { hosts: [{ host: 'a' }, { hots: 'b' }], ports: { web: { prot: 80 } } }),
    ['hosts[1].hots; did you mean "host"?', 'ports.web.prot; did you mean "port"?'],
  );
});

t.test('tpl gives a use to what its text reads, and to nothing else', async (t) => {
  const text = '{{ .Values.a }}';
  t.strictSame(await unusedIn('{{ tpl .Values.text . }}', { text, a: 1 }), []);
  t.strictSame(await unusedIn('{{ tpl (toYaml .Values.env | upper) . }}', { env: [{ text }], a: 1 }), []);
  t.strictSame(await unusedIn('{{ tpl (.Files.Get "f") . }}', { a: 1 }, { files: [file('f', text)] }), []);
  t.strictSame(await unusedIn('{{ tpl .Values.label . }}{{ .Values.text }}', { text, a: 1 }), ['a']);
});

t.test('a default gives no use, so --reuse-values hides nothing', async (t) => {
  const config = {
    lable: 'a',
    resources: { cpu: 1 },
    metrics: { enabled: false, prot: 1 },
    global: { zoen: 'b' },
  };
  const template =
    '{{ if .Values.metrics.enabled }}{{ .Values.metrics.port }}{{ end }}{{ .Values.global.zone }}';
  t.strictSame(await unusedIn(template, config, { values: config }, { version: 2 }), [
    'lable; did you mean "label"?',
    'resources',
    'metrics.prot; did you mean "port"?',
    'global.zoen; did you mean "zone"?',
  ]);
  t.strictSame(await unusedIn('', { removed: null, empty: {} }, { values: { removed: 1, empty: {} } }), []);
});

t.test("what a deploying tool puts under global is not the user's mistake", async (t) => {
  const global = { cattle: { url: 'a' }, systemDefaultRegistry: 'b', zoen: 'c' };
  t.strictSame(await unusedIn('{{ .Values.global.zone }}', { global }), [
    'global.zoen; did you mean "zone"?',
  ]);
  t.strictSame(await unusedIn('', { global: { werf: { name: 'a' }, env: 'b' }, werf: { name: 'a' } }), []);
});

t.test("a section under a subchart's name, where the chart has given it an alias, is found", async (t) => {
  const chart = {
    metadata: { dependencies: [{ name: 'cache', alias: 'cache' }] },
    lock: { dependencies: [{ name: 'redis' }] },
  };
  t.strictSame(await unusedIn('', { redis: { size: 1 } }, chart), ['redis']);
});

t.test('a dotted, misplaced or wrapped key is told where it belongs', async (t) => {
  const template = '{{ .Values.web.replicaCount }}{{ .Values.web.image.tag }}{{ .Values.agent.hostNetwork }}';
  const config = {
    'web.replicaCount': 1,
    image: { tag: 'a' },
    hostNetwork: { enabled: false },
    web: { replicas: 2 },
    values: { label: 'b' },
  };
  t.strictSame(await unusedIn(template, config), [
    'web.replicaCount; a dot does not nest keys; put each under the one before',
    'image; did you mean "web.image"?',
    'hostNetwork; did you mean "agent.hostNetwork"?',
    'web.replicas; did you mean "replicaCount"?',
    'values; its keys belong one level up',
  ]);
  t.strictSame(await unusedIn('', { web: { label: 'b' } }), ['web; its keys belong one level up']);
});

t.test('no hint leads to another setting, or to one that is set already', async (t) => {
  const read = 'a.x a.insecure a.podLabels b.name b.tolerations enabled image a.maxReplicas a.priority';
  const template = read.replace(/\S+/g, '{{ .Values.$& }}');
  const a = {
    name: 'a',
    tolerations: [1],
    enabled: true,
    secure: true,
    labels: 'a',
    podLabels: 'b',
    minReplicas: 1,
    priority: 1,
  };
  t.strictSame(await unusedIn(template, { a, redis: { image: 'redis' }, priority: 2 }), [
    ...['name', 'tolerations', 'enabled', 'secure', 'labels', 'minReplicas'].map((key) => `a.${key}`),
    'redis',
    'priority',
  ]);
  const values = { a: { x: 1, name: 'a', labels: 'a', podLabels: 'b' }, b: { name: 'b' } };
  t.strictSame(await unusedIn(template, {}, { values }, { forAuthor: true }), [
    'a.name: no template reads this default',
    'a.labels: no template reads this default',
  ]);
});

t.test('a key that only holds an anchor is no finding', async (t) => {
  const template = '{{ toYaml .Values.web }}';
  const web = { ranges: ['192.0.2.0/24'], host: 'shop.example.com', cpu: 1, memory: '1Gi', debug: true };
  const holders = { trusted: web.ranges, domain: web.host, sizes: { cpu: 1, memory: '2Gi' }, 'x-spare': 5 };
  t.strictSame(await unusedIn(template, { ...holders, web, verbose: true, lable: web.host }), [
    'verbose',
    'lable; did you mean "label"?',
  ]);
  t.strictSame(
    await unusedIn(
      template,
      { trusted: web.ranges, domain: web.host, web },
      {},
      { anchorHolders: [['trusted']] },
    ),
    ['domain'],
    'where the file itself tells',
  );
});

t.test('in a map that is taken whole, a slip is found only if it did not reach the manifests', async (t) => {
  const template = '{{ if .Values.on }}{{ toYaml .Values.probe }}{{ end }}';
  const chart = { values: { probe: { period: 1, host1: 'a', egress: 1 } } };
  const config = { probe: { perod: 2, host2: 'b', ingress: 1 } };
  t.strictSame(await unusedIn(template, config, chart), ['probe.perod; did you mean "period"?']);
  t.strictSame(await unusedIn(template, config, chart, { manifest: '# perod: 2' }), []);
  t.strictSame(await unusedIn(template, config, chart, { manifest: `# a: ${btoa('perod: 2')}` }), []);
});

t.test('a record shows of a subchart only its switch and its defaults', async (t) => {
  const metadata = { name: 'web', dependencies: [{ name: 'cache', condition: 'useCache' }] };
  const values = { cache: { replicaCount: 1, global: {} }, global: { zone: '' } };
  const config = {
    useCache: true,
    tags: { back: true },
    cache: { replicaCont: 2, undeclared: 1 },
    global: { zoen: 'a', other: 1 },
    replicaCount: 4,
  };
  const expected = [
    'cache.replicaCont; did you mean "replicaCount"?',
    'global.zoen; did you mean "zone"?',
    'replicaCount; did you mean "cache.replicaCount"?',
    'passed over cache',
    'passed over global',
  ];
  t.strictSame(await unusedIn('', config, { metadata, values, templates: [] }), expected);
  const reused = {
    ...config,
    cache: { ...values.cache, ...config.cache },
    global: { zone: '', ...config.global },
  };
  t.strictSame(await unusedIn('', config, { metadata, values: reused }, { version: 2 }), expected, 'reused');
});

t.test('the switch of a subchart that the lock names is not taken for a slip', async (t) => {
  const config = { labels: { enabled: false } };
  const chart = { values: config, lock: { dependencies: [{ name: 'labeller' }] } };
  t.strictSame(await unusedIn('', config, chart, { version: 2 }), ['passed over labels']);
});

t.test('a subchart that is switched off is known by the lock, or else by its switch', async (t) => {
  const config = { cache: { enabled: false, size: 1 } };
  t.strictSame(await unusedIn('', config), ['passed over cache']);
  t.strictSame(await unusedIn('', { cache: { install: false, size: 1 } }), ['passed over cache']);
  t.strictSame(await unusedIn('', config, { lock: { dependencies: [{ name: 'cache' }] } }), [
    'passed over cache',
  ]);
  const dependencies = [{ name: 'queue' }];
  t.strictSame(await unusedIn('', config, { metadata: { dependencies }, lock: { dependencies } }), ['cache']);
  t.strictSame(await unusedIn('', { useCache: false }, { values: { useCache: true } }), [
    'passed over useCache',
  ]);
});

t.test('beside a library chart that is not at hand', async (t) => {
  const template =
    '{{ include "lib.name" . }}{{ include "lib.image" .Values.image }}{{ .Values.replicaCount }}';
  const config = { nameOverride: 'a', replicas: 2, image: { tga: 'b', digest: 'c' }, old: 1 };
  const slips = ['replicas; did you mean "replicaCount"?', 'image.tga; did you mean "tag"?'];
  const values = { image: { tag: '' } };
  t.strictSame(await unusedIn(template, config, { values }), [
    ...slips,
    'passed over image',
    'passed over old',
  ]);

  const own = Object.fromEntries(Array.from({ length: 20 }, (_, at) => [`own${at}`, 1]));
  const reads = Object.keys(own).map((key) => `{{ .Values.${key} }}`);
  t.strictSame(
    await unusedIn(template + reads.join(''), config, { values: { ...values, ...own } }),
    [...slips, 'old', 'passed over image'],
    'a chart that reads its values itself',
  );
});

t.test('with the charts at hand, subcharts and libraries are followed', async (t) => {
  const library = chartOf('lib', { '_a.tpl': '{{ define "lib.name" }}{{ .Values.short }}{{ end }}' });
  const cache = chartOf('redis', { 'a.yaml': '{{ .Values.size }}{{ .Values.global.zone }}' });
  const chart = {
    metadata: { name: 'web', dependencies: [{ name: 'redis', alias: 'cache', condition: 'cache.enabled' }] },
    subcharts: [library, cache],
    values: { short: '', spare: 1, cache: { size: 1, old: 1 } },
  };
  const config = {
    short: 'a',
    long: 'b',
    cache: { enabled: false, size: 2, mode: 1 },
    global: { zone: 'c', x: 1 },
  };
  const expected = ['long', 'cache.mode', 'global.x'];
  t.strictSame(await unusedIn('{{ include "lib.name" . }}', config, chart), expected);
  t.strictSame(await unusedIn('{{ include "lib.name" . }}', config, chart, { forAuthor: true }), [
    ...expected,
    'spare: no template reads this default',
    'cache.old: no template reads this default',
  ]);
});

t.test('releases that share a chart are each judged by their own values', async (t) => {
  const chart = keepingTraces(chartOf('web', { 'a.yaml': '{{ tpl .Values.text . }}' }));
  const linesWith = (text) => linesOfRelease({ chart, config: { text, extra: 1 } });
  const unused = [`warning extra${UNUSED}`];
  t.strictSame(await linesWith('{{ .Release.Name }}'), unused);
  t.strictSame(await linesWith('{{ .Values.extra }}'), []);
  t.strictSame(await linesWith('plain'), unused);
  t.equal(chart.traces.size, 1);
});

t.test('a chart that cannot be followed is passed over, and says so', async (t) => {
  const doubling = Array.from(
    { length: 40 },
    (_, at) => `{{ define "d${at}" }}${`{{ include "d${at + 1}" (dict "a" .) }}`.repeat(2)}{{ end }}`,
  );
  const templates = [
    '{{ toYaml .Values }}',
    '{{ "unclosed }}',
    `{{ ${'('.repeat(5000)} }}`,
    `${doubling.join('')}{{ include "d0" . }}`,
  ];
  for (const template of templates) {
    t.strictSame(await unusedIn(template, { gone: 1 }), ['passed over '], template.slice(0, 30));
  }
});

t.test('a piece that --set split off a value is hidden, and an ordinary typo is named', async (t) => {
  const hidden =
    '(hidden); the key is hidden, since it may be a piece of a value; in --set, put a backslash before a comma';
  const linesFor = (config, template = '') => unusedIn(`{{ .Values.password }}${template}`, config);
  const pieces = [
    { secretTail: '=' },
    { secretTail: '' },
    { tail: 'end' },
    { tail: { end: 7 } },
    { x9Qk2Lm: 'a' },
  ];
  for (const piece of pieces) {
    t.strictSame(await linesFor({ password: 'abc', ...piece }), [hidden], JSON.stringify(piece));
  }
  t.strictSame(await linesFor({ password: 'abc', tail: '=' }, '{{ include "lib.name" . }}'), [
    'passed over ',
  ]);
  t.strictSame(await linesFor({ password: 'abc', lable: 'a', logLevel: 'b', k8sCache: 'c', debug: true }), [
    'lable; did you mean "label"?',
    'logLevel',
    'k8sCache',
    'debug',
  ]);
  t.strictSame(await linesFor({ region: 'eu' }), ['region']);
});

t.test('a chart with no templates and no values draws no note', async (t) => {
  t.strictSame(await linesOfRelease({ chart: chartOf('web', {}, { values: {} }), forAuthor: true }), []);
});
