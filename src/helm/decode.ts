import { StringDecoder } from 'node:string_decoder';
import { gunzipSync } from 'node:zlib';
import { Ajv } from 'ajv';
import { parseJson } from '../manifest/json.js';
import { LimitError, MIB } from '../manifest/limits.js';
import type { Release } from './release.js';
import { RecordError, type StoredRecord } from './stored-record.js';

const MAX_UNPACKED_MIB = 32;
const MAX_DELIMITERS = 1_000_000;
// Node keeps a longer text outside the heap, where a worker's memory limit does not count it and it is freed late.
const MAX_PIECE_BYTES = 1_000_000;

const text = { type: 'string' };
const base64 = { type: 'string', nullable: true };
const objectOf = (properties: object, required: string[] = []): object => ({
  type: 'object',
  properties,
  required,
});
const nullable = (schema: object): object => ({ ...schema, nullable: true });
const listOf = (items: object): object => nullable({ type: 'array', items });
const files = listOf(objectOf({ name: text, data: base64 }, ['name']));
const dependencies = listOf(objectOf({ name: text, alias: text, condition: text }));

const isRelease = new Ajv({ meta: false, validateSchema: false }).compile<Release>(
  objectOf(
    {
      name: text,
      namespace: text,
      info: objectOf({ status: text, description: text }, ['status']),
      chart: nullable(
        objectOf({
          metadata: nullable(objectOf({ name: text, version: text, dependencies })),
          lock: nullable(objectOf({ dependencies })),
          templates: files,
          files,
          values: nullable({ type: 'object' }),
          schema: base64,
          subcharts: false,
        }),
      ),
      config: nullable({ type: 'object' }),
      manifest: text,
      hooks: listOf(objectOf({ path: text, manifest: text, events: listOf(text) })),
      apply_method: text,
      anchorHolders: false,
      spellingOf: false,
    },
    ['name', 'info'],
  ),
);

/** Throws a RecordError or a LimitError. */
export function decodeRecord({ driver, data }: StoredRecord): Release {
  if (data === '') throw new RecordError('it has no data.release');
  // Helm encodes the record once, and the API encodes a Secret's data again.
  const encoded = driver === 'Secret' ? Buffer.from(data, 'base64').toString('latin1') : data;
  const json = takeText(unpack(Buffer.from(encoded, 'base64')));
  refuseTooManyNodes(json);
  const release: unknown = parseJson(json);
  if (release === undefined) throw new RecordError('it is not base64 of JSON or of gzipped JSON');
  if (isRelease(release)) return release;
  const [error] = isRelease.errors ?? [];
  throw new RecordError(
    `it is not a Helm release (${error?.instancePath || 'the root'} ${error?.message ?? ''})`,
  );
}

function unpack(bytes: Buffer<ArrayBuffer>): Buffer<ArrayBuffer> {
  // Helm reads a record without the gzip header as plain JSON.
  if (bytes[0] !== 0x1f || bytes[1] !== 0x8b) return bytes;
  try {
    const maxOutputLength = MAX_UNPACKED_MIB * MIB;
    // gzip ends with the unpacked size. One chunk of that size is not copied, which halves the memory.
    const stated = bytes.subarray(-4).reduceRight((size, byte) => size * 256 + byte, 0);
    const chunkSize = Math.min(Math.max(stated, 64 * 1024), maxOutputLength) + 1;
    return gunzipSync(bytes, { maxOutputLength, chunkSize });
  } catch (error) {
    if (error instanceof RangeError) {
      throw new LimitError(`the record unpacks to more than the limit of ${MAX_UNPACKED_MIB} MiB`);
    }
    throw new RecordError('its gzip data is damaged');
  }
}

/** Frees large bytes at once, so the caller must not use them again. */
function takeText(bytes: Buffer<ArrayBuffer>): string {
  if (bytes.length <= MAX_PIECE_BYTES) return bytes.toString();
  const decoder = new StringDecoder();
  let whole = '';
  for (let at = 0; at < bytes.length; at += MAX_PIECE_BYTES)
    whole += decoder.write(bytes.subarray(at, at + MAX_PIECE_BYTES));
  bytes.buffer.transfer(0);
  return whole + decoder.end();
}

// JSON.parse cannot be interrupted, and `[{},{},...]` takes twenty times its size in memory.
function refuseTooManyNodes(json: string): void {
  if (json.length <= MAX_DELIMITERS) return;
  let count = 0;
  for (const delimiter of '{[,') {
    for (let at = json.indexOf(delimiter); at >= 0; at = json.indexOf(delimiter, at + 1)) {
      if (++count > MAX_DELIMITERS) {
        throw new LimitError(`the record has more than the limit of ${MAX_DELIMITERS} brackets and commas`);
      }
    }
  }
}
