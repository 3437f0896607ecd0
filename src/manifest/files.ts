import { existsSync, readFileSync, realpathSync, statSync, type Stats } from 'node:fs';
import { dirname, join, sep } from 'node:path';
import { getSystemErrorMap } from 'node:util';
import { valueAt } from './json.js';
import { MIB } from './limits.js';

/** A fault in what the user gave. It ends the command with one line and exit status 2. */
export class InputError extends Error {}

export const MANIFEST_FILE = /\.(ya?ml|json)$/i;
export const KUSTOMIZATION_FILES = ['kustomization.yaml', 'kustomization.yml', 'Kustomization'];
export const PROJECT_FILE = '.fieldgate.yaml';
const MAX_FILE_MIB = 256;

/** `helm template . > all.yaml` leaves an empty file when it fails. */
export const EMPTY_FILE = 'it is empty; did the command that wrote it fail?';

/** Whether a text may hold an object of Flux or Argo CD that deploys more than itself. */
export function mayDeploy(text: Buffer | string): boolean {
  if (!text.includes('.toolkit.fluxcd.io/') && !text.includes('argoproj.io/')) return false;
  return /apiVersion"?: *["']?((kustomize|helm)\.toolkit\.fluxcd\.io|argoproj\.io)\//.test(text.toString());
}

export function readBytes(file: string): Buffer {
  try {
    if (statSync(file).size > MAX_FILE_MIB * MIB)
      throw new InputError(`larger than the limit of ${MAX_FILE_MIB} MiB`);
    return readFileSync(file);
  } catch (error) {
    throw new InputError(causeOf(error));
  }
}

export function readText(file: string): string {
  return decode(readBytes(file));
}

export function decode(bytes: Buffer): string {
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

export function isWithin(folder: string, path: string): boolean {
  return path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}

/** A folder and those above it, from the inside out, as far as the root. */
export function foldersUp(folder: string, root?: string): string[] {
  const parent = dirname(folder);
  return folder === root || parent === folder ? [folder] : [folder, ...foldersUp(parent, root)];
}

export function gitRootOf(folder: string): string | undefined {
  return foldersUp(folder).find((candidate) => existsSync(join(candidate, '.git')));
}

export const STDIN = '-';

export async function readStdin(): Promise<Buffer> {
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

export function statsOf(path: string): Stats | undefined {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}

/** Whether a path can be searched or rendered. Standard input, a pipe and what is missing cannot. */
export function isOnDisk(path: string): boolean {
  const stats = path === STDIN || path.startsWith('/dev/') ? undefined : statsOf(path);
  return stats !== undefined && (stats.isDirectory() || stats.isFile());
}

export function realPath(path: string): string {
  try {
    return realpathSync.native(path);
  } catch (error) {
    throw new InputError(`${path}: ${causeOf(error)}`);
  }
}
