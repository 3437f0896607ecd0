// What differs between a git revision and the working tree.
import { spawnSync } from 'node:child_process';
import { lstatSync } from 'node:fs';
import { join, parse } from 'node:path';
import { InputError } from '../../manifest/files.js';

const LINK_MODE = '120000';
const PLAIN_MODE = /^(100\d{3}|000000)$/;

export interface FileChange {
  file: string;
  /** Its text at the revision. Absent for a new file. */
  before?: string;
}

export interface Changes {
  /** A renamed file is one that is gone and one that is new. */
  files: FileChange[];
  /** A link or a submodule is among them, or git lacks the old text of a file. */
  isOpaque: boolean;
  /** The symbolic links that git knows. */
  links: string[];
}

/** Throws an InputError. */
export function changesSince(root: string, revision: string): Changes {
  const git = (args: readonly string[], input?: string): Buffer => {
    const { status, stdout, stderr, error } = spawnSync('git', ['-C', root, ...args], {
      // A relative entry of PATH would find a program in the repository.
      cwd: parse(root).root,
      env: { ...process.env, GIT_NO_LAZY_FETCH: '1', GIT_OPTIONAL_LOCKS: '0' },
      input,
      maxBuffer: Infinity,
    });
    // A git that stops before it has read its input gives an error too, and has a status.
    if (error !== undefined && status === null) throw new InputError('--since needs git on PATH');
    if (status !== 0) throw new InputError(`--since: ${stderr.toString().split('\n', 1)[0] ?? ''}`);
    return stdout;
  };
  const list = (...args: string[]): string[] => git(args).toString().split('\0').slice(0, -1);

  const [commit = '', type] = git(['cat-file', '--batch-check'], `${revision}^{commit}\n`)
    .toString()
    .split(' ');
  if (type !== 'commit') {
    const isShallow = git(['rev-parse', '--is-shallow-repository']).toString().trim() === 'true';
    throw new InputError(
      isShallow
        ? `--since: this shallow clone lacks ${revision}; fetch it, or raise fetch-depth in actions/checkout`
        : `--since: git knows no revision ${revision}`,
    );
  }

  // Each change is `:MODE MODE BLOB BLOB STATUS` and then its path.
  const fields = list('diff', '--raw', '--no-abbrev', '--no-renames', '--no-relative', '-z', commit, '--');
  const tracked = fields.flatMap((field, index) => {
    if (index % 2 === 1) return [];
    const [before = '', after = '', blob = '', , status] = field.slice(1).split(' ');
    const isPlain = PLAIN_MODE.test(before) && PLAIN_MODE.test(after);
    return [{ file: join(root, fields[index + 1] ?? ''), blob: status === 'A' ? undefined : blob, isPlain }];
  });
  const untracked = list('ls-files', '--others', '--exclude-standard', '-z').map((name) => join(root, name));
  const blobs = tracked.flatMap(({ blob, isPlain }) => (isPlain ? (blob ?? []) : []));
  const texts = textsOf(git(['cat-file', '--batch'], blobs.map((blob) => `${blob}\n`).join('')));
  return {
    files: [
      ...tracked.map(({ file, blob }) => ({ file, before: texts.get(blob ?? '') })),
      ...untracked.map((file) => ({ file })),
    ],
    isOpaque:
      tracked.some(({ isPlain }) => !isPlain) ||
      blobs.some((blob) => !texts.has(blob)) ||
      untracked.some((file) => !lstatSync(file, { throwIfNoEntry: false })?.isFile()),
    links: list('ls-files', '--stage', '-z')
      .filter((entry) => entry.startsWith(LINK_MODE))
      .map((entry) => join(root, entry.slice(entry.indexOf('\t') + 1))),
  };
}

// Each blob is `NAME TYPE SIZE`, a line break, its bytes and a line break; or else `NAME missing`.
function textsOf(batch: Buffer): Map<string, string> {
  const texts = new Map<string, string>();
  for (let at = 0; at < batch.length;) {
    const start = batch.indexOf('\n', at) + 1;
    const [name = '', , size] = batch.toString('utf8', at, start - 1).split(' ');
    if (size !== undefined) texts.set(name, batch.toString('utf8', start, start + Number(size)));
    at = size === undefined ? start : start + Number(size) + 1;
  }
  return texts;
}
