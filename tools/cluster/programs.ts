import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { run, succeed } from './processes.js';

interface Package {
  name: string;
  /** The first is the default. */
  versions: readonly string[];
  versionArgs: readonly string[];
}

const PACKAGES = {
  'kube-apiserver': {
    name: 'kubernetes-server',
    versions: ['1.34.3', '1.33.4', '1.32.3', '1.31.4', '1.30.3', '1.29.4'],
    versionArgs: ['--version'],
  },
  etcd: { name: 'etcd', versions: ['3.4.16'], versionArgs: ['--version'] },
  kubectl: { name: 'kubernetes-client', versions: ['1.34.3'], versionArgs: ['version', '--client'] },
  helm: {
    name: 'kubernetes-helm',
    versions: ['3.19.0', '4.2.0', '3.9.0'],
    versionArgs: ['version', '--short'],
  },
  kustomize: { name: 'kustomize', versions: ['5.8.1'], versionArgs: ['version'] },
  'pre-commit': { name: 'pre-commit', versions: ['4.7.0'], versionArgs: ['--version'] },
  argocd: { name: 'argocd-cli', versions: ['3.4.3'], versionArgs: ['version', '--client', '--short'] },
  'redis-server': { name: 'redis-server', versions: ['7.2.11'], versionArgs: ['--version'] },
  opa: { name: 'opa', versions: ['1.17.0'], versionArgs: ['version'] },
  actionlint: { name: 'actionlint', versions: ['1.7.12'], versionArgs: ['--version'] },
} satisfies Record<string, Package>;

export type Program = keyof typeof PACKAGES;

export class MissingProgramError extends Error {}

/** Major and minor, such as `1.34`. */
export function listedVersions(program: Program): string[] {
  return PACKAGES[program].versions.map((version) => version.split('.', 2).join('.'));
}

export function onPath(name: string): string | undefined {
  return (process.env.PATH ?? '')
    .split(delimiter)
    .map((folder) => join(folder, name))
    .find((path) => existsSync(path));
}

/**
 * Finds a program in the cache or on PATH, or installs it from conda-forge into the cache.
 * `version` is a prefix such as `3.19`. Without one, any version on PATH will do.
 */
export async function findProgram(program: Program, version?: string): Promise<string> {
  const { name, versions, versionArgs } = PACKAGES[program];
  const pinned = versions.find((candidate) => version === undefined || candidate.startsWith(`${version}.`));
  if (pinned === undefined) throw new Error(`no ${program} ${version ?? ''} is listed`);
  const cache = process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache');
  const prefix = join(cache, 'fieldgate', `${name}-${pinned}`);
  const cached = join(prefix, 'bin', program);
  if (existsSync(cached)) return cached;

  const installed = onPath(program);
  if (installed !== undefined) {
    const found = /\d+\.\d+\.\d+/.exec((await run(installed, versionArgs)).stdout)?.[0];
    if (found?.startsWith(version === undefined ? '' : `${version}.`)) return installed;
  }

  const wanted = version === undefined ? program : `${program} ${version}`;
  const conda = ['micromamba', 'mamba', 'conda'].map(onPath).find(Boolean);
  if (conda === undefined) {
    throw new MissingProgramError(
      `${wanted} is not on PATH, and no micromamba, mamba or conda is there to install it`,
    );
  }
  console.error(`Installing ${name} ${pinned} from conda-forge into ${prefix}`);
  const args = [
    'create',
    '-qy',
    '-p',
    prefix,
    '--override-channels',
    '-c',
    'conda-forge',
    `${name}=${pinned}`,
  ];
  await succeed(run(conda, args)).catch((cause: unknown) => {
    throw new MissingProgramError(`${wanted} could not be installed from conda-forge`, { cause });
  });
  return cached;
}
