import { existsSync, readdirSync, realpathSync, statSync, type Stats } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import {
  causeOf,
  decode,
  foldersUp,
  InputError,
  isWithin,
  KUSTOMIZATION_FILES,
  MANIFEST_FILE,
  MAX_FILE_MIB,
  mayDeploy,
  readBytes,
  readText,
} from '../manifest/files.js';
import { MIB } from '../manifest/limits.js';
import type { Document } from '../manifest/manifest.js';
import { fileDocuments } from '../pipeline/files.js';

export { causeOf, InputError, readText };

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

/** Whether a path may stand for more, or for less, than the objects that are written in it. */
export function needsRepository(path: string): boolean {
  if (!isOnDisk(path)) return false;
  if (statsOf(path)?.isDirectory() || path.endsWith('.tgz')) return true;
  for (const folder of foldersUp(dirname(resolve(path)))) {
    if (['Chart.yaml', ...KUSTOMIZATION_FILES].some((name) => existsSync(join(folder, name)))) return true;
    if (existsSync(join(folder, '.git'))) break;
  }
  try {
    return mayDeploy(readBytes(path));
  } catch {
    return false;
  }
}

/** The documents of files and standard input, as they are written. What cannot be read is a document too. */
export async function readNamed(paths: readonly string[], onOther: () => void): Promise<Iterable<Document>> {
  const stdin = paths.includes(STDIN) ? await readStdin() : undefined;
  return (function* () {
    const seen = new Set<string>();
    for (const path of paths) {
      const file = path === STDIN ? 'stdin' : path;
      try {
        const identity = isOnDisk(path) ? realpathSync.native(path) : path;
        if (seen.has(identity)) continue;
        seen.add(identity);
        if (stdin === undefined || path !== STDIN) {
          yield* fileDocuments(file, readText(path), { onOther });
          continue;
        }
        // In `helm template . | fieldgate check -` a failed Helm leaves nothing, which must not pass.
        if (stdin.length === 0) throw new InputError('it is empty; did the command before the pipe fail?');
        yield* fileDocuments(file, decode(stdin), {});
      } catch (error) {
        yield { status: 'unreadable', reason: causeOf(error), place: { file } };
      }
    }
  })();
}

/** The YAML and JSON files below a folder, whatever git ignores. Links may not leave `bounds`. */
export function filesBelow(folder: string, bounds?: string, seen = new Set<string>()): string[] {
  return readdirSync(folder, { withFileTypes: true })
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .flatMap((entry) => {
      const path = join(folder, entry.name);
      if (entry.isFile()) return MANIFEST_FILE.test(path) ? [path] : [];
      const stats = entry.name === '.git' || entry.name === 'node_modules' ? undefined : statsOf(path);
      if (stats === undefined) return [];
      const real = realpathSync.native(path);
      if (seen.has(real) || (bounds !== undefined && !isWithin(bounds, real))) return [];
      seen.add(real);
      if (stats.isDirectory()) return filesBelow(path, bounds, seen);
      return stats.isFile() && MANIFEST_FILE.test(path) ? [path] : [];
    });
}
