import { gzipSync } from 'node:zlib';
import type { JsonObject } from '../src/manifest/json.js';
import { MIB } from '../src/manifest/limits.js';
import { recordOf, releaseOf } from './releases.js';

type Make = (namespace: string) => JsonObject;

const head = 'apiVersion: v1\nkind: Service\nmetadata: {name: web}\n';
const times = (count: number, line: (index: number) => string): string =>
  Array.from({ length: count }, (_, index) => line(index)).join('');
const withManifest =
  (manifest: () => string): Make =>
  (namespace) =>
    recordOf(releaseOf(manifest(), { namespace }));
const packedAs =
  (packed: () => Buffer): Make =>
  (namespace) =>
    recordOf(releaseOf('', { namespace }), packed());

/** Records past a limit or near one: how to make each, and what its denial says. */
export const BAD_RECORDS: Record<string, [Make, string]> = {
  'a record that unpacks to 600 MB': [
    packedAs(() => Buffer.concat(Array<Buffer>(60).fill(gzipSync(Buffer.alloc(10 * MIB, ' '))))),
    'the record unpacks to more than the limit of 32 MiB',
  ],
  '50,000 levels of nesting': [
    withManifest(() => `${head}spec: ${'['.repeat(50_000)}${']'.repeat(50_000)}`),
    'nesting is deeper than the limit of 256 levels',
  ],
  'an alias bomb': [
    withManifest(
      () =>
        `${head}spec:\n  a0: &a0 [x]\n${times(30, (n) => `  a${n + 1}: &a${n + 1} [${`*a${n},`.repeat(9)}]\n`)}`,
    ),
    'YAML aliases expand past the limit',
  ],
  '50,000 findings': [
    withManifest(() => `${head}spec:\n  ports: [{port: 80}]\n${times(50_000, (n) => `  field${n}: 1\n`)}`),
    'at least 1000 errors, nothing was applied',
  ],
  'ten million empty maps in the values': [
    packedAs(() => gzipSync(`{"config":{"a":[${'{},'.repeat(10_000_000)}{}]}}`)),
    'more than the limit of 1000000 brackets and commas',
  ],
  'five million list items': [
    withManifest(() => `${head}spec:\n${'- a\n'.repeat(5_000_000)}`),
    'more than the limit of 500000 YAML nodes',
  ],
  'a million documents': [
    withManifest(() => '---\na: 1\n'.repeat(1_000_000)),
    'more than the limit of 50000 objects',
  ],
};
