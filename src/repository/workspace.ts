import { execFile } from 'node:child_process';
import { accessSync, constants, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import { delimiter, dirname, isAbsolute, join } from 'node:path';
import { MIB } from '../manifest/limits.js';
import { GapError } from './gap.js';
import type { Spot } from './sources.js';

const MAX_RUN_SECONDS = 120;
const MAX_OUTPUT_MIB = 256;
const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
const NETWORK_SETTING = /^((https?|no|all)_proxy|SSL_CERT_(FILE|DIR))$/i;

export interface Outcome {
  succeeded: boolean;
  stdout: string;
  /** It may quote values, so it is never shown. */
  stderr: string;
}

/** A temporary folder, and the programs that run in it. They see only what was copied there. */
export interface Workspace {
  allowNetwork: boolean;
  has: (program: string) => boolean;
  /** Makes a folder with these files, and gives its path. */
  writeFolder: (files: Iterable<readonly [name: string, content: string | Buffer]>) => string;
  writeFile: (content: string | Buffer) => string;
  /** Waits for a free core. Throws a GapError at the spot if the program is missing or passes a limit. */
  run: (program: string, args: readonly string[], spot: () => Spot) => Promise<Outcome>;
  close: () => void;
}

export function openWorkspace(
  allowNetwork: boolean,
  onProgress: (done: number, all: number) => void,
): Workspace {
  // A relative entry would find a program in the repository.
  const searchPath = (process.env.PATH ?? '').split(delimiter).filter((entry) => isAbsolute(entry));
  const programs = new Map<string, string | undefined>();
  const stop = new AbortController();
  const waiting: (() => void)[] = [];
  let free = availableParallelism();
  let [entries, asked, done] = [0, 0, 0];
  let made: string | undefined;

  const close = (): void => {
    for (const signal of SIGNALS) process.off(signal, interrupt);
    waiting.length = 0;
    stop.abort();
    if (made !== undefined) rmSync(made, { recursive: true, force: true, maxRetries: 3 });
  };
  const interrupt = (signal: NodeJS.Signals): void => {
    close();
    process.kill(process.pid, signal);
  };
  const folder = (): string => {
    if (made === undefined) for (const signal of SIGNALS) process.on(signal, interrupt);
    return (made ??= realpathSync(mkdtempSync(join(tmpdir(), 'fieldgate-'))));
  };
  const find = (program: string): string | undefined => {
    if (!programs.has(program))
      programs.set(program, searchPath.map((entry) => join(entry, program)).find(canRun));
    return programs.get(program);
  };

  return {
    allowNetwork,
    close,
    has: (program) => find(program) !== undefined,
    writeFolder: (files) => {
      const path = join(folder(), `${++entries}`);
      mkdirSync(path);
      for (const [name, content] of files) {
        if (name.includes('/')) mkdirSync(dirname(join(path, name)), { recursive: true });
        writeFileSync(join(path, name), content);
      }
      return path;
    },
    writeFile: (content) => {
      const path = join(folder(), `${++entries}.yaml`);
      writeFileSync(path, content);
      return path;
    },
    run: async (program, args, spot) => {
      const path = find(program);
      if (path === undefined) throw new GapError(spot(), `${program} is not on PATH`);
      asked++;
      if (free > 0) free--;
      else await new Promise<void>((resolve) => waiting.push(resolve));
      try {
        const outcome = await execute(
          path,
          args,
          folder(),
          environment(folder(), searchPath, allowNetwork),
          stop.signal,
        );
        if (typeof outcome === 'string') throw new GapError(spot(), `${program} ${outcome}`);
        return outcome;
      } finally {
        const next = waiting.shift();
        if (next === undefined) free++;
        else next();
        onProgress(++done, asked);
      }
    },
  };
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

/** Gives the outcome, or why there is none. */
function execute(
  path: string,
  args: readonly string[],
  cwd: string,
  env: NodeJS.ProcessEnv,
  signal: AbortSignal,
): Promise<Outcome | string> {
  if (args.some((arg) => arg.includes('\0'))) return Promise.resolve('cannot be given a NUL byte');
  const limits = {
    timeout: MAX_RUN_SECONDS * 1000,
    maxBuffer: MAX_OUTPUT_MIB * MIB,
    killSignal: 'SIGKILL',
  } as const;
  return new Promise<Outcome | string>((resolve) => {
    const child = execFile(path, args, { cwd, env, signal, ...limits }, (error, stdout, stderr) => {
      if (error === null || typeof error.code === 'number')
        resolve({ succeeded: error === null, stdout, stderr });
      else if (error.code === 'ERR_CHILD_PROCESS_STDIO_MAXBUFFER')
        resolve(`printed more than the limit of ${MAX_OUTPUT_MIB} MiB`);
      else resolve(error.killed ? `ran past the limit of ${MAX_RUN_SECONDS} seconds` : 'could not be run');
    });
    child.stdin?.end();
  }).catch(() => 'could not be run');
}
