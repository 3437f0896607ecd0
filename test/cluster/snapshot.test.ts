import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { openSnapshot } from '../../src/cluster/snapshot.js';
import { fieldgate } from '../../tools/cluster/fieldgate.js';
import { check } from '../support/check.js';
import { stream, widget, withMetadata } from '../support/samples.js';
import { scratchFolder } from '../support/scratch.js';

// Of Kubernetes 1.29, cut down to two groups and a CRD. Users keep such files, so never make this one again.
const FORMAT_1 = readFileSync(new URL('../fixtures/format-1.schemas', import.meta.url), 'utf8');

const sound = { name: 'one', colour: 'red', labels: { any: 'key' }, extra: { any: { thing: 1 } } };
const manifests = [
  widget(sound),
  widget(
    { colour: 'green', code: 'A', address: 'here', size: 0, source: {}, labels: { any: 1 } },
    'v1',
    'Widget',
    'two',
  ),
  widget({ ...sound, most: 1 }, 'v1', 'Widget', 'three'),
  withMetadata(widget({ ...sound, ports: [{ port: 1 }, { port: 1 }] }), { name: 'four', label: { a: 'b' } }),
  widget({ old: 'gone' }, 'v1beta1', 'Widget', 'five'),
  {
    apiVersion: 'policy/v1',
    kind: 'PodDisruptionBudget',
    metadata: { name: 'web' },
    spec: { minAvailable: -1, unhealthyPodEvictionPolicy: 'AlwaysAllow' },
  },
];
const verdictBy = (text) => check(manifests, openSnapshot(Buffer.from(text)));

t.test('a snapshot of format 1 still gives the verdict of its cluster', async (t) => {
  const kindsOfFault = (await verdictBy(FORMAT_1)).map((line) => line.split(/[;,]/)[0]);
  t.strictSame(kindsOfFault, [
    'error spec.name: required field is missing',
    'error spec.colour: invalid value',
    'error spec.code: invalid value',
    'error spec.address: invalid value',
    'error spec.size: invalid value',
    'error spec.source: invalid value',
    'error spec.labels.any: expected a string',
    'error spec: broken rule: least may not exceed most',
    'error metadata.label: undeclared field',
    'error spec.ports[1].port: duplicate entry',
    'error spec.old: lost on storage',
    'warning spec.minAvailable: invalid value',
    'warning spec.unhealthyPodEvictionPolicy: the cluster drops this field',
  ]);
});

t.test('git and editors may change its line ends, and add a byte order mark', async (t) => {
  const expected = await verdictBy(FORMAT_1);
  for (const saved of [
    FORMAT_1.replaceAll('\n', '\r\n'),
    `\ufeff${FORMAT_1}`,
    FORMAT_1.trimEnd(),
    `${FORMAT_1}\n\n`,
  ])
    t.strictSame(await verdictBy(saved), expected);
});

t.test('a file that cannot be used ends the check with one line', async (t) => {
  const damaged = 'the snapshot was cut short or edited; make it again with "fieldgate schemas"';
  const foreign = 'not a snapshot in UTF-8, as "fieldgate schemas" prints one';
  const file = join(scratchFolder(t), 'cluster.schemas');
  for (const [content, reason] of [
    [undefined, 'no such file or directory'],
    ['', foreign],
    [stream(widget(sound)), foreign],
    [Buffer.from(FORMAT_1, 'utf16le'), foreign],
    [FORMAT_1.slice(0, -100), damaged],
    [FORMAT_1.replace('"blue"', '"pink"'), damaged],
    [
      FORMAT_1.replace('"format":1', '"format":2'),
      'a snapshot of format 2, and this fieldgate reads up to 1; upgrade it',
    ],
  ]) {
    if (content !== undefined) writeFileSync(file, content);
    t.strictSame(await fieldgate(['check', '-', `--schemas=${file}`], { input: stream(widget(sound)) }), {
      code: 2,
      stdout: '',
      stderr: `fieldgate: ${file}: ${reason}\n`,
    });
  }
});
