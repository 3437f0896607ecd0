// The files of a catalogue at a URL, through a cache on disk.
import { createHash, randomUUID } from 'node:crypto';
import { mkdirSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { causeOf, decode, InputError } from '../manifest/files.js';
import { parseJson, stringAt } from '../manifest/json.js';
import { MIB } from '../manifest/limits.js';

export const MAX_SCHEMA_MIB = 32;
export const TOO_LARGE = `larger than the limit of ${MAX_SCHEMA_MIB} MiB`;

const FRESH_MS = 24 * 60 * 60 * 1000;

/** How long one host is waited for: for one file, and in a whole run. */
const PATIENCE = { fileMs: 15_000, runMs: 60_000 };

/** In the cache, an empty file says that the host has none. */
const ABSENT = Buffer.alloc(0);

/** Gives nothing where the host has no such file. Throws an InputError. */
export function downloader(
  allowNetwork: boolean,
  { fileMs, runMs } = PATIENCE,
): (url: string) => Promise<Buffer | undefined> {
  let leftMs = runMs;
  let hostFailure: string | undefined;

  const ask = async (url: string): Promise<Buffer> => {
    if (hostFailure !== undefined) throw new InputError(hostFailure);
    const start = Date.now();
    try {
      return await download(url, AbortSignal.timeout(Math.max(0, Math.min(fileMs, leftMs))));
    } catch (error) {
      if (error instanceof InputError) throw error;
      hostFailure = describeFailure(error);
      throw new InputError(hostFailure);
    } finally {
      leftMs -= Date.now() - start;
    }
  };

  const read = async (url: string): Promise<Buffer> => {
    const file = cacheFileOf(url);
    const cached = readCache(file);
    if (cached !== undefined && (cached.isFresh || !allowNetwork)) return cached.bytes;
    if (!allowNetwork) throw new InputError('not in the cache; use --allow-network');
    try {
      const bytes = await ask(url);
      writeCache(file, bytes);
      return bytes;
    } catch (error) {
      if (cached === undefined) throw error;
      return cached.bytes;
    }
  };

  return async (url) => {
    const bytes = await read(url);
    return bytes.length === 0 ? undefined : bytes;
  };
}

async function download(url: string, signal: AbortSignal): Promise<Buffer> {
  const response = await fetch(url, { signal });
  if (!response.ok) {
    await response.body?.cancel();
    if (response.status === 404) return ABSENT;
    throw new InputError(`the host answered with status ${response.status}`);
  }
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of (response.body ?? []) as AsyncIterable<Uint8Array>) {
    size += chunk.length;
    if (size > MAX_SCHEMA_MIB * MIB) throw new InputError(TOO_LARGE);
    chunks.push(chunk);
  }
  const bytes = Buffer.concat(chunks);
  // A proxy's sign-in page, or half a file, must not stay in the cache.
  if (parseJson(decode(bytes)) === undefined) throw new InputError('not valid JSON');
  return bytes;
}

function describeFailure(error: unknown): string {
  if (error instanceof Error && error.name === 'TimeoutError') return 'the host is too slow';
  const code = stringAt(error, 'cause', 'code');
  return `the request failed${code === undefined ? '' : ` (${code})`}`;
}

function cacheFileOf(url: string): string {
  const key = createHash('sha256').update(url).digest('hex').slice(0, 32);
  return join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'fieldgate', 'schemas', `${key}.json`);
}

function readCache(file: string): { bytes: Buffer; isFresh: boolean } | undefined {
  try {
    return { isFresh: Date.now() - statSync(file).mtimeMs < FRESH_MS, bytes: readFileSync(file) };
  } catch {
    return undefined;
  }
}

/** Another run may be reading, so the file appears whole. A cache that cannot be written costs only time. */
function writeCache(file: string, bytes: Buffer): void {
  const draft = `${file}.${randomUUID()}`;
  try {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(draft, bytes);
    renameSync(draft, file);
  } catch (error) {
    process.stderr.write(`fieldgate: a schema was not cached in ${dirname(file)}: ${causeOf(error)}\n`);
  }
}
