import { dump } from 'js-yaml';
import t from 'tap';
import { crdIndex } from '../../src/schema/crd-index.js';
import { crd, stream } from '../support/samples.js';

const versionsOf = (texts, kind) =>
  crdIndex(() => texts)({ group: 'example.com', version: 'v1', kind })?.versions.map(({ name }) => name);

t.test('a CRD is found in a stream, in JSON and in the list that kubectl prints', async (t) => {
  const items = [crd({ v1: {} }, 'Gadget'), crd({ v2: {} })];
  const list = { apiVersion: 'v1', items, kind: 'List', metadata: {} };
  for (const text of [
    stream(...items),
    JSON.stringify(list),
    dump(list, { noArrayIndent: true }),
    dump(list).replaceAll('\n', '\r\n'),
  ])
    t.strictSame(
      ['Gadget', 'Widget', 'Wid'].map((kind) => versionsOf([Buffer.from(text)], kind)),
      [['v1'], ['v2'], undefined],
    );
});

t.test('the first text counts, and in it the last CRD', async (t) => {
  t.strictSame(versionsOf([stream(crd({ v1: {} }), crd({ v2: {} })), stream(crd({ v3: {} }))], 'Widget'), [
    'v2',
  ]);
});

t.test('a broken CRD matters only to its own kind', async (t) => {
  const texts = [`${dump(crd({ v1: {} }))}\tbroken`, stream(crd({ v1: {} }, 'Gadget'))];
  t.strictSame(versionsOf(texts, 'Gadget'), ['v1']);
  t.throws(() => versionsOf(texts, 'Widget'), /its CRD is broken: not valid YAML/);
});

t.test('a CRD is found however YAML spells its names', async (t) => {
  const plain = dump(crd({ v1: {} }));
  for (const kind of ['kind: &name Widget', 'kind: !!str Widget', 'kind : Widget', 'kind: "\\x57idget"'])
    t.strictSame(versionsOf([plain.replace('kind: Widget', kind)], 'Widget'), ['v1'], kind);
  t.strictSame(versionsOf([plain.replaceAll(/: (.*)example\.com/g, ': "$1example\\x2ecom"')], 'Widget'), [
    'v1',
  ]);
});
