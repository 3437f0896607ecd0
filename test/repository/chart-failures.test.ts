import t from 'tap';
import { needsPrograms } from '../support/needs.js';
import { chartIn, repository } from '../support/repository.js';

const needs = await needsPrograms('helm');
const serviceCalled = (name) =>
  `apiVersion: v1\nkind: Service\nmetadata:\n  name: ${name}\nspec: {ports: [{port: 80}]}\n`;

t.test('a name that is too long only under the made-up release name is a warning', needs, async (t) => {
  const { check } = await repository(t, {
    ...chartIn('web'),
    'web/templates/long.yaml': serviceCalled(`{{ .Release.Name }}-${'a'.repeat(55)}`),
    'web/templates/cut.yaml': serviceCalled(`{{ printf "%s-${'b'.repeat(49)}-b" .Release.Name | trunc 63 }}`),
    ...chartIn('other', { name: 'other' }),
    'other/templates/long.yaml': serviceCalled(`{{ .Release.Name }}-${'a'.repeat(63)}`),
    'other/templates/sign.yaml': serviceCalled('{{ .Release.Name }}_a'),
  });
  const outcomeOf = async (args) => {
    const [code, ...lines] = await check(args);
    return [code, lines.filter((line) => line.includes('give yours with --release')).length, lines.at(-1)];
  };
  t.strictSame(await outcomeOf('web'), [0, 2, '3 objects checked: 0 errors, 2 warnings']);
  t.strictSame(await outcomeOf('web --release release-name'), [
    1,
    0,
    '3 objects checked: 2 errors, 0 warnings',
  ]);
  t.strictSame(await outcomeOf('other'), [1, 0, '3 objects checked: 2 errors, 0 warnings']);
});

t.test('a function that gets no value is told from one that gets the wrong type', needs, async (t) => {
  const failing = (name, action) => ({ ...chartIn(name, { name }), [`${name}/templates/x.yaml`]: action });
  const { check } = await repository(t, {
    ...failing('a', '{{ upper .Values.host }}'),
    ...failing('b', '{{ .Values.host | b64enc }}'),
    ...failing('c', '{{ upper .Values.port }}'),
  });
  t.strictSame(
    (await check()).flatMap((line) => /does not render: (.*)/.exec(line)?.[1] ?? []),
    [
      'a template needs a value that is not set',
      'a template needs a value that is not set',
      'a value is not of the type that a template expects',
    ],
  );
});
