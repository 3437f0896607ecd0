import { join, relative } from 'node:path';
import { causeOf, InputError, readText, realPath } from '../manifest/files.js';
import { searchFolder } from '../repository/search.js';

export { causeOf, InputError, readText };

/** The YAML and JSON files below a folder, whatever git ignores. Links may not leave `root`. */
export function filesBelow(folder: string, root = '/'): string[] {
  const start = realPath(folder);
  const { files } = searchFolder(start, { root, excludes: () => false, ignoreFiles: [] });
  return files.map((file) => (file.startsWith(start) ? join(folder, relative(start, file)) : file));
}
