import { InvalidArgumentError, Option } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { DEFAULT_KUBE_VERSION, KUBE_VERSIONS } from '../schema/kube-versions.js';

export const VERSION = manifest.version;

export const OUTPUTS = ['text', 'json', 'sarif', 'junit'] as const;

export type Output = (typeof OUTPUTS)[number];

/** How long the CLI waits on a silent API server. */
export const CLI_SILENCE_MS = 30_000;

export interface SharedOptions {
  crds?: string[];
  kubeconfig?: string;
  context?: string;
  config?: string;
}

/** Where `check` takes its schemas from. */
export interface SchemaOptions extends Pick<SharedOptions, 'kubeconfig' | 'context'> {
  kubeVersion: string;
  cluster?: boolean;
  /** The file of a snapshot. */
  schemas?: string;
}

export const EXIT_STATUS = `
Exit status: 0 no error, 1 errors found, 2 could not run or something was unchecked.`;

export function examples(...lines: string[]): string {
  return `\nExamples:\n${lines.map((line) => `  ${line}\n`).join('')}`;
}

export function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export function wholeNumber(max: number): (value: string) => number {
  return (value) => {
    if (!/^\d+$/.test(value) || Number(value) > max)
      throw new InvalidArgumentError(`Give a number from 0 to ${max}.`);
    return Number(value);
  };
}

function kubeVersion(value: string): string {
  const minor = /^v?(\d+\.\d+)(\.|$)/.exec(value)?.[1] ?? '';
  if (!KUBE_VERSIONS.includes(minor))
    throw new InvalidArgumentError(
      `Bundled are ${KUBE_VERSIONS.join(', ')}. For any other, see "fieldgate schemas --help".`,
    );
  return minor;
}

export const kubeVersionOption = (): Option =>
  new Option(
    '--kube-version <version>',
    `version of the bundled schemas, ${KUBE_VERSIONS[0] ?? ''} to ${KUBE_VERSIONS.at(-1) ?? ''}`,
  )
    .argParser(kubeVersion)
    .default(DEFAULT_KUBE_VERSION);
export const kubeconfigOption = (): Option =>
  new Option('--kubeconfig <file>', 'kubeconfig, if not the default one');
export const contextOption = (): Option =>
  new Option('--context <name>', "kubeconfig's context, if not the current one");
export const configOption = (): Option => new Option('--config <file>', 'rule levels and exemptions');
export const ignoreOption = (): Option =>
  new Option('--ignore-missing-schemas', 'do not fail on a kind that has no schema');
export const outputOption = (...extra: string[]): Option =>
  new Option('-o, --output <format>', 'format').choices([...OUTPUTS, ...extra]).default('text');

export const schemaOptions = (): Option[] => [
  kubeVersionOption().conflicts('cluster'),
  new Option('--cluster', "use the cluster's live schemas"),
  kubeconfigOption().implies({ cluster: true }),
  contextOption().implies({ cluster: true }),
  new Option('--schemas <file>', 'use a snapshot that "fieldgate schemas" printed').conflicts([
    'cluster',
    'kubeconfig',
    'context',
    'kubeVersion',
  ]),
];
