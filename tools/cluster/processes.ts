import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

export interface RunOptions {
  input?: string | Buffer;
  env?: Record<string, string | undefined>;
  cwd?: string;
}

export interface Result {
  code: number | null;
  stdout: string;
  stderr: string;
}

export interface Running {
  pid: number;
  /** What it has printed so far, and its exit code once it has ended. */
  output: Result;
  ended: Promise<Result>;
  stop: (signal?: NodeJS.Signals) => Promise<Result>;
}

/** Starts a program that will not outlive this process. */
export function start(program: string, args: readonly string[], options: RunOptions = {}): Running {
  const env = { ...process.env, ...options.env };
  // tap puts its own hooks into NODE_OPTIONS at every spawn, and they would count in a server's memory.
  const nodeOptions = `NODE_OPTIONS=${options.env?.NODE_OPTIONS ?? ''}`;
  const child = spawn('/usr/bin/env', [nodeOptions, program, ...args], { env, cwd: options.cwd });
  const output: Result = { code: null, stdout: '', stderr: '' };
  child.stdout.setEncoding('utf8').on('data', (text: string) => (output.stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text: string) => (output.stderr += text));
  // A program may end without reading its input.
  child.stdin.on('error', () => undefined).end(options.input);

  const kill = (): void => void child.kill('SIGKILL');
  process.setMaxListeners(process.getMaxListeners() + 1).once('exit', kill);
  const ended = once(child, 'close').then(() => {
    process.off('exit', kill);
    output.code = child.exitCode;
    return output;
  });
  const stop = (signal: NodeJS.Signals = 'SIGTERM'): Promise<Result> => {
    child.kill(signal);
    return ended;
  };
  return { pid: child.pid ?? 0, output, ended, stop };
}

export function run(program: string, args: readonly string[], options?: RunOptions): Promise<Result> {
  return start(program, args, options).ended;
}

/** The output of a command that has to succeed. */
export async function succeed(command: Promise<Result>): Promise<string> {
  const { code, stdout, stderr } = await command;
  if (code !== 0) throw new Error(`exit status ${code ?? 'unknown'}: ${stderr}${stdout}`);
  return stdout;
}

/** Polls until the probe gives something truthy. A probe that throws counts as not yet. */
export async function until<T>(
  what: string,
  probe: () => T | Promise<T>,
  seconds = 60,
): Promise<NonNullable<T>> {
  const deadline = Date.now() + seconds * 1000;
  let cause: unknown;
  while (Date.now() < deadline) {
    try {
      const result = await probe();
      if (result) return result;
    } catch (error) {
      cause = error;
    }
    await sleep(25);
  }
  throw new Error(`gave up after ${seconds} s of waiting for ${what}`, { cause });
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}
