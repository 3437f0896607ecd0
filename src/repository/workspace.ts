import { execFile, type ChildProcess } from 'node:child_process';
import { accessSync, constants, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import { delimiter, dirname, isAbsolute, join } from 'node:path';
import { limitFunction } from 'p-limit';
import { causeOf } from '../manifest/files.js';
import { stringAt } from '../manifest/json.js';
import { MIB } from '../manifest/limits.js';
import { memoise } from '../manifest/memoise.js';
import type { FilePlace } from '../manifest/manifest.js';
import { UnavailableError } from '../schema/kind.js';
import { GapError } from './gap.js';

const MAX_RUN_SECONDS = 120;
const MAX_OUTPUT_MIB = 256;
const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
const NETWORK_SETTING = /^((https?|no|all)_proxy|SSL_CERT_(FILE|DIR))$/i;
const DISK_IS_FULL = /: (no space left on device|disk quota exceeded)$/m;
const BAD_NAME = ['ENAMETOOLONG', 'EEXIST', 'ENOTDIR', 'EISDIR', 'EILSEQ', 'EINVAL'];

/** How a program ended. */
export interface Exit {
  succeeded: boolean;
  stdout: string;
  /** It may quote values, so it is never shown. */
  stderr: string;
}

/**
 * A temporary folder, and the programs that run in it. They see only what was copied there.
 * A folder that is missing or full is no fault of the repository: it throws an UnavailableError, which ends the run.
 */
export interface Workspace {
  allowNetwork: boolean;
  has: (program: string) => boolean;
  /** Makes a folder with these files, and gives its path. */
  writeFolder: (files: Iterable<readonly [name: string, content: string | Buffer]>) => string;
  writeFile: (content: string | Buffer) => string;
  /** Waits for a free core. Throws a GapError at the place if the program is missing or passes a limit. */
  run: (program: string, args: readonly string[], place: () => FilePlace) => Promise<Exit>;
  close: () => void;
}

export function openWorkspace(
  allowNetwork: boolean,
  onProgress: (done: number, all: number) => void,
): Workspace {
  // A relative entry would find a program in the repository.
  const searchPath = (process.env.PATH ?? '').split(delimiter).filter((entry) => isAbsolute(entry));
  const find = memoise((program: string) => searchPath.map((entry) => join(entry, program)).find(canRun));
  const executeInTurn = limitFunction(execute, { concurrency: availableParallelism() });
  const running = new Set<ChildProcess>();
  let [entries, asked, done] = [0, 0, 0];
  let made: string | undefined;

  const close = (): void => {
    executeInTurn.clearQueue();
    // Helm catches SIGINT and SIGTERM, and renders on.
    for (const child of running) child.kill('SIGKILL');
    if (made !== undefined) rmSync(made, { recursive: true, force: true, maxRetries: 3 });
    for (const signal of SIGNALS) process.off(signal, interrupt);
  };
  const interrupt = (signal: NodeJS.Signals): void => {
    close();
    process.kill(process.pid, signal);
  };
  const folder = (): string => {
    if (made !== undefined) return made;
    try {
      made = realpathSync(mkdtempSync(join(tmpdir(), 'fieldgate-')));
    } catch (error) {
      throw unusableFolder(causeOf(error));
    }
    for (const signal of SIGNALS) process.on(signal, interrupt);
    return made;
  };

  return {
    allowNetwork,
    close,
    has: (program) => find(program) !== undefined,
    writeFolder: (files) => {
      const path = join(folder(), `${++entries}`);
      writing(() => mkdirSync(path));
      for (const [name, content] of files) {
        writing(() => {
          if (name.includes('/')) mkdirSync(dirname(join(path, name)), { recursive: true });
          writeFileSync(join(path, name), content);
        });
      }
      return path;
    },
    writeFile: (content) => {
      const path = join(folder(), `${++entries}.yaml`);
      writing(() => writeFileSync(path, content));
      return path;
    },
    run: async (program, args, place) => {
      const path = find(program);
      if (path === undefined) throw new GapError(place(), `${program} is not on PATH`);
      asked++;
      const exit = await executeInTurn(
        path,
        args,
        folder(),
        environment(folder(), searchPath, allowNetwork),
        running,
      );
      onProgress(++done, asked);
      if (typeof exit === 'string') throw new GapError(place(), `${program} ${exit}`);
      const full = exit.succeeded ? undefined : DISK_IS_FULL.exec(exit.stderr)?.[1];
      if (full !== undefined) throw unusableFolder(full);
      return exit;
    },
  };
}

function unusableFolder(cause: string): UnavailableError {
  return new UnavailableError(
    `the temporary folder ${tmpdir()} cannot be used: ${cause}; set TMPDIR to another`,
  );
}

/** An error that a file's name causes is left to the caller, which knows whose file it is. */
function writing(write: () => void): void {
  try {
    write();
  } catch (error) {
    throw BAD_NAME.includes(stringAt(error, 'code') ?? '') ? error : unusableFolder(causeOf(error));
  }
}

function canRun(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

// With no home of the user's there are no plugins, credentials or kubeconfig.
function environment(home: string, searchPath: readonly string[], allowNetwork: boolean): NodeJS.ProcessEnv {
  return {
    ...Object.fromEntries(
      Object.entries(process.env).filter(([name]) => allowNetwork && NETWORK_SETTING.test(name)),
    ),
    PATH: searchPath.join(delimiter),
    HOME: home,
    TMPDIR: home,
    GIT_ALLOW_PROTOCOL: allowNetwork ? 'https:http' : 'none',
    GIT_TERMINAL_PROMPT: '0',
    // A run is short, and much of it would go to collecting garbage.
    GOGC: '400',
  };
}

/** Gives how the program ended, or why it did not. It is in `running` meanwhile. */
function execute(
  path: string,
  args: readonly string[],
  cwd: string,
  env: NodeJS.ProcessEnv,
  running: Set<ChildProcess>,
): Promise<Exit | string> {
  if (args.some((arg) => arg.includes('\0'))) return Promise.resolve('cannot be given a NUL byte');
  const limits = {
    timeout: MAX_RUN_SECONDS * 1000,
    maxBuffer: MAX_OUTPUT_MIB * MIB,
    killSignal: 'SIGKILL',
  } as const;
  return new Promise<Exit | string>((resolve) => {
    const child = execFile(path, args, { cwd, env, ...limits }, (error, stdout, stderr) => {
      running.delete(child);
      if (error === null || typeof error.code === 'number')
        resolve({ succeeded: error === null, stdout, stderr });
      else if (error.code === 'ERR_CHILD_PROCESS_STDIO_MAXBUFFER')
        resolve(`printed more than the limit of ${MAX_OUTPUT_MIB} MiB`);
      else resolve(error.killed ? `ran past the limit of ${MAX_RUN_SECONDS} seconds` : 'could not be run');
    });
    running.add(child);
    child.stdin?.end();
  }).catch(() => 'could not be run');
}
