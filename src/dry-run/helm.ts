// Runs the user's own Helm, and gives it inputs that can be read more than once.
import { execFile } from 'node:child_process';
import { existsSync, mkdtempSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { InputError } from '../manifest/files.js';
import { stringAt, valueAt } from '../manifest/json.js';
import { only, SOURCE_FLAGS, spell, valuesOf, type HelmFlag } from './helm-arguments.js';

/** Helm stopped. The message is all that it wrote to standard error. */
export class HelmError extends Error {
  readonly exitStatus: number;

  constructor(stderr: string, exitStatus: number) {
    super(stderr);
    this.exitStatus = exitStatus;
  }
}

export interface DeployersHelm {
  /** Gives standard output, or throws a HelmError. Helm's warnings quote values, and are left out. */
  run: (args: readonly string[]) => Promise<string>;
  /** A new private folder, which goes when the run ends. */
  scratch: () => string;
}

export function openHelm(program: string, folder: string): DeployersHelm {
  return {
    run: async (args) => {
      const running = promisify(execFile)(program, args, { maxBuffer: Infinity });
      running.child.stdin?.end();
      try {
        return (await running).stdout;
      } catch (error) {
        const code = valueAt(error, 'code');
        if (typeof code === 'number') throw new HelmError(stringAt(error, 'stderr') ?? '', code);
        throw new InputError(`${program} did not run: ${stringAt(error, 'code') ?? 'it was killed'}`);
      }
    },
    scratch: () => mkdtempSync(join(folder, 'helm-')),
  };
}

/** The chart as a folder or an archive. One from a repository or a registry is pulled, once. */
export async function localChart(
  helm: DeployersHelm,
  chart: string,
  flags: readonly HelmFlag[],
): Promise<string> {
  const isPath = /^[./]/.test(chart) || existsSync(chart);
  if (isPath && valuesOf(flags, 'repo').length === 0) return chart;
  const folder = helm.scratch();
  await helm.run(['pull', `--destination=${folder}`, ...spell(only(flags, SOURCE_FLAGS)), '--', chart]);
  return join(folder, readdirSync(folder).find((name) => !name.endsWith('.prov')) ?? '');
}

/** Saves what comes from standard input or a pipe, as in `--values <(sops -d secrets.yaml)`. */
export function withPipesSaved(helm: DeployersHelm, flags: readonly HelmFlag[]): HelmFlag[] {
  const save = (path: string): string => {
    const isStdin = path === '-' || path === '/dev/stdin';
    if (!isStdin && !(existsSync(path) && (path.startsWith('/dev/') || statSync(path).isFIFO()))) return path;
    const file = join(helm.scratch(), 'values.yaml');
    writeFileSync(file, readFileSync(isStdin ? 0 : path));
    return file;
  };
  return flags.map(({ name, value }) => {
    if (name === 'values') return { name, value: value?.replace(/[^,]+/g, save) };
    return { name, value: name === 'set-file' ? value?.replace(/(?<==)[^,]+/g, save) : value };
  });
}
