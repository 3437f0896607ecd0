import t from 'tap';
import { readRelease } from '../../src/pipeline/read.js';
import { describeHint } from '../../src/report/hints.js';
import { unusedValue } from '../../src/rules/unused-value.js';
import { releaseOf } from '../../tools/releases.js';

const file = (name, text) => ({ name, data: Buffer.from(text).toString('base64') });

function unusedIn(template, config, chart = {}) {
  const paths = [];
  const templates = [
    file('templates/a.yaml', `{{ .Values.anchor }}${template}`),
    file('templates/b.yaml', '{{ .Values.inFile }}'),
  ];
  const report = ({ path, hint }) =>
    paths.push([path.join('.'), hint() && describeHint(hint())].filter(Boolean).join(': '));
  const { origin } = readRelease(releaseOf('', { config, chart: { templates, ...chart } }), 'install');
  unusedValue.onSet({ origin, objects: [], reportOnValues: report });
  return paths;
}

t.test('a value that no template reads is found, through every way of reaching its neighbour', async (t) => {
  const templates = [
    '{{ .Values.image.tag }}',
    '{{- with .Values.image }}{{ .tag | quote }}{{ end -}}',
    '{{ with.Values.image }}{{ .tag }}{{ end }}',
    '{{ $image := .Values.image | default dict }}{{ if $image }}{{ $image.tag }}{{ end }}',
    '{{ range list 1 }}{{ ($.Values.image).tag }}{{ end }}',
    '{{ index .Values "image" "tag" }}{{/* .Values.image.tga }} */}}',
    '{{ dig "image" "tag" "}}" .Values.AsMap }}',
    '{{ if false }}{{ else if hasKey .Values.image "tag" }}{{ end }}',
    '{{ define "x" }}{{ .it.tag }}{{ end }}{{ include "x" (dict "it" .Values.image) }}',
    '{{ define "x" }}{{ toYaml . }}{{ end }}{{ include (print $.Template.BasePath "/b.yaml") . }}{{ .Values.image.tag }}',
  ];
  for (const template of templates) {
    t.strictSame(
      unusedIn(template, { image: { tag: 'a', tga: 'a' }, gone: 1 }),
      ['image.tga: did you mean "tag"?', 'gone'],
      template,
    );
  }
});

t.test('a map that is taken whole, ranged over or indexed by a computed key may hold anything', async (t) => {
  const templates = [
    '{{ toYaml .Values.map }}',
    '{{ with .Values.map }}{{ . | toJson }}{{ end }}',
    '{{ range $key, $value := .Values.map }}{{ end }}',
    '{{ index .Values.map .Values.anchor }}',
    '{{ index .Values.map (.Values.anchor | default "a") }}',
    '{{ $key := "a" }}{{ if true }}{{ $key = .Values.anchor }}{{ end }}{{ get .Values.map $key }}',
    '{{ $all := dict }}{{ $_ := merge $all .Values.map }}{{ toYaml $all }}',
    '{{ $all := dict }}{{ $_ := set $all "a" .Values.map }}{{ toYaml $all }}',
    '{{ range list .Values.map }}{{ toYaml . }}{{ end }}',
    '{{ include "library.render" (dict "value" .Values.map) }}',
    '{{ define "x" }}{{ include "x" .next }}{{ end }}{{ include "x" (dict "next" .Values.map) }}',
    '{{ toYaml .Values }}',
    '{{ "unclosed }}',
  ];
  for (const template of templates)
    t.strictSame(
      unusedIn(`{{ .Values.map.known }}${template}`, { map: { other: { any: 1 } } }),
      [],
      template,
    );
});

t.test('defaults, the schema, tpl, global and subcharts all give a value its use', async (t) => {
  t.strictSame(unusedIn('', { a: 1 }, { values: { a: 0 } }), []);
  t.strictSame(unusedIn('', { a: 1 }, { schema: btoa('{"properties":{"a":{}}}') }), []);
  t.strictSame(unusedIn('{{ tpl .Values.text . }}', { text: '{{ .Values.a }}', a: 1 }), []);
  t.strictSame(
    unusedIn('{{ tpl (.Files.Get "f") . }}', { a: 1 }, { files: [file('f', '{{ .Values.a }}')] }),
    [],
  );
  const metadata = { dependencies: [{ name: 'redis', alias: 'cache', condition: 'useCache' }] };
  t.strictSame(
    unusedIn(
      '',
      { global: { a: 1 }, cache: { a: 1 }, useCache: true, disabled: { enabled: false }, removed: null },
      { metadata },
    ),
    [],
  );
});

t.test('beside a library chart, only a likely misspelling is found', async (t) => {
  t.strictSame(unusedIn('{{ include "library.name" . }}', { nameOverride: 'a', anchr: 1 }), [
    'anchr: did you mean "anchor"?',
  ]);
});
