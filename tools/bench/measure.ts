import { mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { run, succeed } from '../cluster/processes.js';
import { required } from './inputs.js';

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return ((sorted[(values.length - 1) >> 1] ?? NaN) + (sorted[values.length >> 1] ?? NaN)) / 2;
}

export async function time(action: () => Promise<unknown>): Promise<number> {
  const started = performance.now();
  await action();
  return performance.now() - started;
}

/** The samples of each measurement. They take turns, so that a slow moment hits all alike. */
export async function takeTurns<T>(rounds: number, measurements: (() => Promise<T>)[]): Promise<T[][]> {
  const samples = measurements.map((): T[] => []);
  for (let round = 0; round <= rounds; round++) {
    for (const [index, measure] of measurements.entries()) samples[index]?.push(await measure());
  }
  // The first round warms the caches.
  return samples.map((taken) => taken.slice(1));
}

/** The median milliseconds of each action. */
export async function race(rounds: number, ...actions: (() => Promise<unknown>)[]): Promise<number[]> {
  const timings = actions.map((action) => () => time(action));
  return (await takeTurns(rounds, timings)).map(median);
}

export function figure(value: number | undefined): string {
  return value === undefined ? '' : value.toLocaleString('en-US', { maximumSignificantDigits: 3 });
}

export function row(work: string, ...figures: string[]): void {
  console.log(`| ${[work, ...figures].join(' | ')} |`);
}

/** The figures of a row that sets one time beside another. */
export function asFast(ours: number, theirs: number): string[] {
  return [`${figure(ours)} ms`, `${figure(theirs)} ms`, `${figure(theirs / ours)}x as fast`];
}

export function expect(isRight: boolean, what: string): void {
  if (!isRight) throw new Error(`wrong result, so not timed: ${what}`);
}

export const CONNECTIONS = 16;

export interface Load {
  requests: number;
  perSecond: number;
  p99Ms: number;
}

// The requests are made once, so that wrk needs little of the CPU.
const SCRIPT = `
local requests, turn = {}, 0
function init(args)
  for body in io.lines(args[1]) do
    requests[#requests + 1] = wrk.format("POST", nil, {["Content-Type"] = "application/json"}, body)
  end
end
function request()
  turn = turn % #requests + 1
  return requests[turn]
end
function done(summary, latency)
  local e = summary.errors
  print("result", summary.requests, summary.duration, latency:percentile(99), e.connect + e.read + e.write + e.status + e.timeout)
end
`;

/** Posts the bodies, a line each, in a loop. */
export function loadWith(
  parent: string,
  bodies: readonly string[],
): (seconds: number, url: string) => Promise<Load> {
  const folder = mkdtempSync(join(parent, 'load-'));
  const [script, lines] = [join(folder, 'load.lua'), join(folder, 'bodies.jsonl')];
  writeFileSync(script, SCRIPT);
  writeFileSync(lines, bodies.map((body) => body.trim()).join('\n'));
  return async (seconds, url) => {
    const flags = ['-t1', `-c${CONNECTIONS}`, `-d${seconds}s`, '--timeout=10s', '-s', script];
    const output = await succeed(run(required('wrk'), [...flags, url, '--', lines]));
    const [requests = 0, micros = 0, p99 = 0, errors] =
      /result\t(.*)/.exec(output)?.[1]?.split('\t').map(Number) ?? [];
    expect(errors === 0, `failed requests to ${url}`);
    return { requests, perSecond: (requests / micros) * 1e6, p99Ms: p99 / 1000 };
  };
}
