import { realpathSync, statSync } from 'node:fs';
import { dirname, isAbsolute, join, sep } from 'node:path';
import { causeOf, foldersUp, isWithin } from '../manifest/files.js';
import type { FilePlace } from '../manifest/manifest.js';
import { GapError } from './gap.js';

export interface Entry {
  /** With links resolved. */
  path: string;
  isFolder: boolean;
}

/** Follows a path that the repository gives. Throws a GapError unless it ends at a file or folder inside the root. */
export function enter(root: string, folder: string, target: string, from: () => FilePlace): Entry {
  const refuse = (reason: string): GapError => new GapError(from(), reason);
  const written = join(folder, target);
  if (isAbsolute(target) || !isWithin(root, written)) throw refuse('the path leaves the repository');
  try {
    const path = realpathSync.native(written);
    if (!isWithin(root, path)) throw refuse('a link leaves the repository');
    // A checkout in CI keeps its token there.
    if (path.slice(root.length).toLowerCase().split(sep).includes('.git'))
      throw refuse('the path is inside .git');
    const stats = statSync(path);
    if (!stats.isFile() && !stats.isDirectory()) throw refuse('not a regular file');
    return { path, isFolder: stats.isDirectory() };
  } catch (error) {
    if (error instanceof GapError) throw error;
    throw refuse(
      target.includes('\0')
        ? 'not a path'
        : from().file === written
          ? causeOf(error)
          : `${target}: ${causeOf(error)}`,
    );
  }
}

/**
 * Flux and Argo CD give paths from the root of their source, which may be a folder of this repository.
 * So each folder above the file that names the path is tried, from the outside in.
 */
export function findFromRoot(root: string, file: string, target: string): Entry | undefined {
  const starts = isWithin(root, file) ? foldersUp(dirname(file), root).reverse() : [root];
  for (const start of starts) {
    try {
      return enter(root, start, target.replace(/^\/+/, ''), () => ({ file }));
    } catch (error) {
      if (!(error instanceof GapError)) throw error;
    }
  }
  return undefined;
}
