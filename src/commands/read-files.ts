import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { getSystemErrorMap } from 'node:util';
import { readDocuments } from '../manifest/documents.js';
import { valueAt } from '../manifest/json.js';
import { MIB } from '../manifest/limits.js';
import type { Document } from '../manifest/manifest.js';

/** A fault in what the user gave. It ends the command with one line and exit status 2. */
export class InputError extends Error {}

export const STDIN = '-';

const MANIFEST_FILE = /\.(ya?ml|json)$/i;
const MAX_FILE_MIB = 256;

export function readText(file: string): string {
  try {
    if (statSync(file).size > MAX_FILE_MIB * MIB)
      throw new InputError(`larger than the limit of ${MAX_FILE_MIB} MiB`);
    return decode(readFileSync(file));
  } catch (error) {
    throw new InputError(causeOf(error));
  }
}

async function readStdin(): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of process.stdin as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > MAX_FILE_MIB * MIB)
      throw new InputError(`stdin: larger than the limit of ${MAX_FILE_MIB} MiB`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

function decode(bytes: Buffer): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw new InputError('not UTF-8 text; save it with the UTF-8 encoding');
  }
}

export function causeOf(error: unknown): string {
  if (error instanceof InputError) return error.message;
  const cause = getSystemErrorMap().get(Number(valueAt(error, 'errno')))?.[1];
  if (cause === undefined) throw error;
  return cause;
}

/**
 * The documents of files, folders and standard input. What cannot be read is a document too.
 * In a folder, `onOther` takes the YAML that is not a Kubernetes object.
 */
export async function readInputs(paths: readonly string[], onOther: () => void): Promise<Iterable<Document>> {
  const stdin = paths.includes(STDIN) ? await readStdin() : undefined;
  // How many files each file or folder has given.
  const seen = new Map<string, number>();
  let files = 0;

  function* readPath(path: string, inFolder: boolean): Generator<Document> {
    const file = path === STDIN ? 'stdin' : path;
    try {
      const stats = path === STDIN ? undefined : statSync(path, { bigint: true });
      // Links can lead to one file twice, or in a circle.
      const identity = stats === undefined ? STDIN : `${stats.dev}/${stats.ino}`;
      const given = seen.get(identity);
      if (given !== undefined) {
        files += given;
        return;
      }
      seen.set(identity, stats?.isDirectory() ? 0 : 1);
      if (stats?.isDirectory()) {
        const before = files;
        for (const name of entriesOf(path)) yield* readPath(join(path, name), true);
        seen.set(identity, files - before);
        if (!inFolder && files === before)
          throw new InputError('the folder has no .yaml, .yml or .json file');
        return;
      }
      files++;
      const text = stdin !== undefined && path === STDIN ? decode(stdin) : readText(path);
      // In `helm template . | fieldgate check -` a failed Helm leaves nothing, which must not pass.
      if (path === STDIN && text === '')
        throw new InputError('it is empty; did the command before the pipe fail?');
      for (const document of readDocuments(text, { file })) {
        if (isKustomization(document) || (inFolder && document.status === 'other')) onOther();
        else yield document;
      }
    } catch (error) {
      yield { status: 'unreadable', reason: causeOf(error), place: { file } };
    }
  }

  return (function* () {
    for (const path of paths) yield* readPath(path, false);
  })();
}

function entriesOf(folder: string): string[] {
  const isFolder = (name: string): boolean =>
    statSync(join(folder, name), { throwIfNoEntry: false })?.isDirectory() ?? false;
  return readdirSync(folder)
    .filter(
      (name) => name !== '.git' && name !== 'node_modules' && (MANIFEST_FILE.test(name) || isFolder(name)),
    )
    .sort();
}

function isKustomization(document: Document): boolean {
  return document.status === 'manifest' && document.type.group === 'kustomize.config.k8s.io';
}
