import { readdirSync, type Dirent } from 'node:fs';
import { join, relative, sep } from 'node:path';
import ignore from 'ignore';
import { causeOf, foldersUp, isWithin, MANIFEST_FILE, PROJECT_FILE } from '../manifest/files.js';
import { enter, type Entry } from './bounds.js';
import { asGap, GapError } from './gap.js';
import { orNone, textOfFile } from './sources.js';

/** Patterns in the syntax of .gitignore, and the folder that they start from. */
export interface Patterns {
  folder: string;
  lines: readonly string[];
}

/** True if a pattern leaves the path out, false if one takes it back in. */
type Matcher = (entry: Entry) => boolean | undefined;

export type Excludes = (entry: Entry) => boolean;

function toMatcher({ folder, lines }: Patterns): Matcher {
  const rules = ignore({ ignorecase: false, allowRelativePaths: true }).add(lines);
  return ({ path, isFolder }) => {
    if (path === folder) return undefined;
    // Outside the folder, only a pattern that matches at any depth can apply.
    const name = isWithin(folder, path) ? relative(folder, path) : path.slice(1);
    const { ignored, unignored } = rules.test(name.replaceAll(sep, '/') + (isFolder ? '/' : ''));
    return ignored || unignored ? ignored : undefined;
  };
}

export function toExcludes(all: readonly Patterns[]): Excludes {
  const matchers = all.filter(({ lines }) => lines.length > 0).map(toMatcher);
  return (entry) => matchers.some((matcher) => matcher(entry));
}

function ignoreFileOf(root: string, folder: string, name: string): Matcher[] {
  return orNone(() => {
    const { path } = enter(root, folder, name, () => ({ file: folder }));
    return [toMatcher({ folder, lines: textOfFile(path).split(/\r?\n/) })];
  });
}

// The nearest .gitignore that has a word on the path decides.
function isIgnored(matchers: readonly Matcher[], entry: Entry): boolean {
  for (const matcher of matchers) {
    const answer = matcher(entry);
    if (answer !== undefined) return answer;
  }
  return false;
}

export interface Search {
  root: string;
  excludes: Excludes;
  /** The files that list what to leave out. By default `.gitignore`. */
  ignoreFiles?: readonly string[];
  /** Whether a file of this name is wanted. */
  wants?: (name: string) => boolean;
}

const isYaml = (name: string): boolean =>
  (MANIFEST_FILE.test(name) && name !== PROJECT_FILE) || name === 'Kustomization';

/** The files below a folder, each once and in order, but for those that git ignores. */
export function searchFolder(
  start: string,
  { root, excludes, ignoreFiles = ['.gitignore'], wants = isYaml }: Search,
): { files: string[]; gaps: GapError[] } {
  const files = new Set<string>();
  const folders = new Set<string>();
  const gaps: GapError[] = [];
  const matchersIn = (folder: string): Matcher[] =>
    ignoreFiles.flatMap((name) => ignoreFileOf(root, folder, name));

  const visit = (folder: string, inherited: readonly Matcher[], isHonoured = true): void => {
    if (folders.has(folder)) return;
    folders.add(folder);
    let entries: Dirent[];
    try {
      entries = readdirSync(folder, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1));
    } catch (error) {
      gaps.push(new GapError({ file: folder }, causeOf(error)));
      return;
    }
    const hasOwn = isHonoured && entries.some(({ name }) => ignoreFiles.includes(name));
    const matchers = hasOwn ? [...matchersIn(folder), ...inherited] : inherited;
    for (const listed of entries) {
      const { name } = listed;
      const isWanted = wants(name);
      if (name === '.git' || name === 'node_modules' || (listed.isFile() && !isWanted)) continue;
      let entry = { path: join(folder, name), isFolder: listed.isDirectory() };
      if (isIgnored(matchers, entry) || excludes(entry)) continue;
      try {
        if (!listed.isFile() && !entry.isFolder)
          entry = enter(root, folder, name, () => ({ file: join(folder, name) }));
      } catch (error) {
        if (isWanted) gaps.push(asGap(error));
        continue;
      }
      if (listed.isSymbolicLink() && excludes(entry)) continue;
      if (entry.isFolder) visit(entry.path, matchers);
      else if (isWanted) files.add(entry.path);
    }
  };

  const [own = [], ...above] = foldersUp(start, root).map(matchersIn);
  // A folder that is named is searched even if git ignores all that it holds.
  const probe = { path: join(start, '-.yaml'), isFolder: false };
  if (start !== root && isIgnored([...own, ...above.flat()], probe)) visit(start, [], false);
  else visit(start, above.flat());
  return { files: [...files], gaps };
}
