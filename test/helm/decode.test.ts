import { gzipSync } from 'node:zlib';
import * as fc from 'fast-check';
import t from 'tap';
import { decodeRecord } from '../../src/helm/decode.js';
import { RecordError } from '../../src/helm/stored-record.js';
import { releaseOf } from '../../tools/releases.js';
import { SEED } from '../support/random.js';

const stored = (bytes, driver = 'ConfigMap') => {
  const data = Buffer.from(bytes).toString('base64');
  return { driver, data: driver === 'Secret' ? btoa(data) : data };
};

t.test('any release comes back from either driver, gzipped or not', async (t) => {
  const property = fc.property(
    fc.string({ unit: 'grapheme' }),
    fc.constantFrom('Secret', 'ConfigMap'),
    fc.boolean(),
    (manifest, driver, zipped) => {
      const json = JSON.stringify(releaseOf(manifest));
      return JSON.stringify(decodeRecord(stored(zipped ? gzipSync(json) : json, driver))) === json;
    },
  );
  await t.resolves(fc.assert(property, { seed: SEED }));
});

t.test('a damaged record gives a release or a RecordError, and nothing else', async (t) => {
  const json = JSON.stringify(releaseOf('kind: Pod', { hooks: [{ events: ['test'] }], config: {} }));
  const damaged = fc
    .tuple(fc.constantFrom(gzipSync(json), Buffer.from(json)), fc.nat(), fc.nat(255), fc.boolean())
    .map(([bytes, at, byte, cut]) =>
      cut ? bytes.subarray(0, at % bytes.length) : bytes.with(at % bytes.length, byte),
    );
  const property = fc.property(fc.oneof(damaged, fc.uint8Array(), fc.json()), (bytes) => {
    try {
      return typeof decodeRecord(stored(bytes)).info.status === 'string';
    } catch (error) {
      return error instanceof RecordError;
    }
  });
  await t.resolves(fc.assert(property, { seed: SEED, numRuns: 2000 }));
});

t.test('each cause is named', async (t) => {
  const causes = [
    ['', 'it has no data.release'],
    ['junk', 'it is not base64 of JSON or of gzipped JSON'],
    [gzipSync('{}').subarray(0, 12), 'its gzip data is damaged'],
    [
      JSON.stringify({ ...releaseOf(''), manifest: 1 }),
      'it is not a Helm release (/manifest must be string)',
    ],
  ];
  for (const [bytes, message] of causes) t.throws(() => decodeRecord(stored(bytes)), { message });
});

t.test('a large record keeps every character, wherever its bytes are cut', async (t) => {
  for (const padding of ['', ' ', '  ']) {
    const manifest = padding + '€'.repeat(700_000);
    const json = JSON.stringify(releaseOf(manifest));
    for (const bytes of [json, gzipSync(json)]) t.ok(decodeRecord(stored(bytes)).manifest === manifest);
  }
});
