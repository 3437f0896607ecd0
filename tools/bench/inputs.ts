// Real charts and a real repository live outside the project, where FIELDGATE_BENCH says.
import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { onPath } from '../cluster/programs.js';

export function benchPath(...parts: string[]): string {
  const folder = process.env.FIELDGATE_BENCH;
  if (folder === undefined || !existsSync(join(folder, ...parts)))
    throw new Error(`set FIELDGATE_BENCH to a folder that holds ${join(...parts)}`);
  return resolve(folder, ...parts);
}

/** A program that the benchmark does not install. */
export function required(name: string): string {
  const program = onPath(name);
  if (program === undefined) throw new Error(`${name} is not on PATH`);
  return program;
}
