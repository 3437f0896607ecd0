// The arguments of `helm install` and `helm upgrade`. Flags that are not named here are passed on untouched.
import { parseArgs } from 'node:util';

export interface HelmFlag {
  name: string;
  value: string | undefined;
}

export interface HelmArguments {
  positionals: string[];
  flags: HelmFlag[];
}

/** What says where a chart comes from. `helm pull` takes the same. */
export const SOURCE_FLAGS = [
  ...['ca-file', 'cert-file', 'devel', 'insecure-skip-tls-verify', 'key-file', 'keyring', 'pass-credentials'],
  ...['password', 'plain-http', 'repo', 'username', 'verify', 'version'],
];

export const SET_FLAGS = ['set', 'set-file', 'set-json', 'set-literal', 'set-string'];

// A flag's value may be the next argument, so these are needed to tell which arguments are the release and the chart.
const TAKES_VALUE = [
  ...SET_FLAGS,
  ...['ca-file', 'cert-file', 'key-file', 'keyring', 'password', 'repo', 'username', 'version'],
  ...['description', 'history-max', 'labels', 'name-template', 'namespace', 'timeout', 'values'],
  ...['post-renderer', 'post-renderer-args', 'burst-limit', 'qps', 'color', 'colour', 'content-cache'],
];

const SHORT_NAMES: Record<string, string> = {
  'generate-name': 'g',
  install: 'i',
  labels: 'l',
  namespace: 'n',
  values: 'f',
};

export function parseHelmArguments(command: string, args: readonly string[]): HelmArguments {
  const takesValue = command === 'upgrade' ? [...TAKES_VALUE, 'server-side'] : TAKES_VALUE;
  const options = Object.fromEntries(
    [...takesValue, ...Object.keys(SHORT_NAMES)].map((name) => {
      const short = SHORT_NAMES[name];
      const type = takesValue.includes(name) ? ('string' as const) : ('boolean' as const);
      return [name, short === undefined ? { type } : { type, short }];
    }),
  );
  const { tokens, positionals } = parseArgs({ args: [...args], options, strict: false, tokens: true });
  const flags = tokens
    .filter((token) => token.kind === 'option')
    .map(({ name, rawName, value, inlineValue }) => ({
      name,
      // Helm reads `-f=file` as `-f file`.
      value: inlineValue && !rawName.startsWith('--') ? value.replace(/^=/, '') : value,
    }));
  return { positionals, flags };
}

export function valuesOf(flags: readonly HelmFlag[], name: string): string[] {
  return flags.flatMap((flag) => (flag.name === name ? (flag.value ?? []) : []));
}

/** The last of several counts, and `--force=false` is off. */
export function isOn(flags: readonly HelmFlag[], ...names: string[]): boolean {
  const last = flags.findLast(({ name }) => names.includes(name));
  return last !== undefined && /^(1|t|true)$/i.test(last.value ?? 'true');
}

export function only(flags: readonly HelmFlag[], names: readonly string[]): HelmFlag[] {
  return flags.filter(({ name }) => names.includes(name));
}

export function without(flags: readonly HelmFlag[], names: readonly string[]): HelmFlag[] {
  return flags.filter(({ name }) => !names.includes(name));
}

export function spell(flags: readonly HelmFlag[]): string[] {
  return flags.map(({ name, value }) => (value === undefined ? `--${name}` : `--${name}=${value}`));
}
