#!/usr/bin/env node
import { Command, CommanderError, InvalidArgumentError, Option } from 'commander';
import { MODES } from './admission/gate.js';
import { describeFault } from './check/failure.js';
import { InputError } from './commands/files.js';
import {
  OUTPUTS,
  VERSION,
  type CheckOptions,
  type ProbeOptions,
  type ScanOptions,
  type ServeOptions,
} from './commands/options.js';
import { inert } from './report/inert.js';
import { UnavailableError } from './schema/kind.js';
import { KUBE_VERSIONS, LATEST_KUBE_VERSION } from './schema/kube-versions.js';

const COULD_NOT_RUN = 2;

const EXIT_STATUS = `
Exit status: 0 no error, 1 errors found, 2 could not run or something was unchecked.`;

function examples(...lines: string[]): string {
  return `\nExamples:\n${lines.map((line) => `  ${line}\n`).join('')}`;
}

function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

function wholeNumber(max: number): (value: string) => number {
  return (value) => {
    if (!/^\d+$/.test(value) || Number(value) > max)
      throw new InvalidArgumentError(`Give a number from 0 to ${max}.`);
    return Number(value);
  };
}

function kubeVersion(value: string): string {
  const minor = /^v?(\d+\.\d+)(\.|$)/.exec(value)?.[1] ?? '';
  if (!KUBE_VERSIONS.includes(minor))
    throw new InvalidArgumentError(`Bundled are ${KUBE_VERSIONS.join(', ')}.`);
  return minor;
}

const kubeVersionOption = (): Option =>
  new Option('--kube-version <version>', 'version of the bundled schemas')
    .argParser(kubeVersion)
    .default(LATEST_KUBE_VERSION);
const kubeconfigOption = (): Option =>
  new Option('--kubeconfig <file>', 'kubeconfig, if not the default one');
const configOption = (): Option => new Option('--config <file>', 'rule levels and exemptions');
const ignoreOption = (): Option =>
  new Option('--ignore-missing-schemas', 'do not fail on a kind that has no schema');
const outputOption = (...extra: string[]): Option =>
  new Option('-o, --output <format>', 'format').choices([...OUTPUTS, ...extra]).default('text');

const program = new Command('fieldgate')
  .description('Refuses the manifest fields that a Kubernetes cluster would silently drop.')
  .version(VERSION)
  .exitOverride()
  .addHelpText(
    'after',
    examples('helm template . | fieldgate check -', 'fieldgate scan', 'fieldgate serve --offline'),
  );

program
  .command('check')
  .description('check manifests, as a first install would be')
  .argument('[path...]', 'YAML or JSON files, folders, or - for standard input')
  .option('--crds <path>', 'file or folder of CRDs; may be repeated', repeated)
  .addOption(kubeVersionOption().conflicts('cluster'))
  .option('--cluster', "use the cluster's live schemas")
  .addOption(kubeconfigOption().implies({ cluster: true }))
  .addOption(configOption())
  .option('-n, --namespace <name>', 'namespace of objects that name none, for exemptions')
  .option('--release <name>', 'name of the Helm release, for exemptions')
  .addOption(outputOption())
  .addOption(ignoreOption())
  .addHelpText(
    'after',
    examples(
      'helm template . --include-crds | fieldgate check -',
      'fieldgate check manifests/ --crds crds/ --output sarif',
      'kustomize build . | fieldgate check - --cluster',
    ) + EXIT_STATUS,
  )
  .action(async (paths: string[], options: CheckOptions) => {
    process.exitCode = await (await import('./commands/check.js')).check(paths, options);
  });

program
  .command('scan')
  .description('report what the next deploy of each installed release and applied object would be denied')
  .option('-n, --namespace <name>', 'scan one namespace, not all')
  .option('--crds <path>', 'preview an upgrade to these CRDs; may be repeated', repeated)
  .addOption(kubeconfigOption())
  .addOption(configOption())
  .addOption(outputOption('exemptions'))
  .addOption(ignoreOption())
  .addHelpText(
    'after',
    examples(
      'fieldgate scan',
      'fieldgate scan --output exemptions > exemptions.yaml',
      'fieldgate scan --crds new-crds/',
    ) + EXIT_STATUS,
  )
  .action(async (options: ScanOptions) => {
    process.exitCode = await (await import('./commands/scan.js')).scan(options);
  });

program
  .command('serve')
  .description('run the admission webhook')
  .addOption(kubeconfigOption())
  .addOption(
    new Option('--offline', 'use the bundled schemas and no cluster').conflicts([
      'kubeconfig',
      'webhookConfiguration',
    ]),
  )
  .option('--crds <path>', 'with --offline, file or folder of CRDs; may be repeated', repeated)
  .addOption(kubeVersionOption())
  .option('--host <address>', 'address to listen on', '127.0.0.1')
  .option('--port <port>', 'HTTPS port', wholeNumber(65535), 10250)
  .option('--metrics-port <port>', 'serve Prometheus metrics over HTTP on this port', wholeNumber(65535))
  .addOption(new Option('--mode <mode>', 'mode where a namespace sets none').choices(MODES).default('deny'))
  .addOption(configOption())
  .option('--tls-cert-file <file>', 'certificate in PEM; reloaded when it changes')
  .option('--tls-key-file <file>', 'its key')
  .addOption(
    new Option('--ca-secret <namespace/name>', 'manage TLS with the CA in this Secret').conflicts(
      'tlsCertFile',
    ),
  )
  .option('--dns-name <name>', 'name for the certificate that it signs; may be repeated', repeated)
  .option('--webhook-configuration <name>', 'the ValidatingWebhookConfiguration to maintain')
  .option('--maintain-object-rules', 'fill in the rules of its objects entry')
  .option('--shutdown-delay <seconds>', 'keep answering for this long after SIGTERM', wholeNumber(600), 0)
  .addOption(
    new Option('--log-level <level>', 'log level')
      .choices(['trace', 'debug', 'info', 'warn', 'error'])
      .default('info'),
  )
  .addHelpText(
    'after',
    examples(
      'fieldgate serve --kubeconfig ~/.kube/config --tls-cert-file tls.crt --tls-key-file tls.key',
      'fieldgate serve --offline --crds crds/',
    ),
  )
  .action(async (options: ServeOptions) => {
    process.exitCode = await (await import('./commands/serve.js')).serve(options);
  });

program
  .command('probe')
  .description('prove with a dry run that the cluster denies an undeclared field; `helm test` runs this')
  .requiredOption('-n, --namespace <name>', 'a namespace in deny mode')
  .addOption(kubeconfigOption())
  .action(async (options: ProbeOptions) => {
    process.exitCode = await (await import('./commands/probe.js')).probe(options);
  });

// `fieldgate check | head` closes the pipe early, which is no fault.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') process.exitCode = COULD_NOT_RUN;
});

program.parseAsync().catch((error: unknown) => {
  process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : COULD_NOT_RUN;
  if (error instanceof CommanderError) return;
  const isExplained = error instanceof InputError || error instanceof UnavailableError;
  process.stderr.write(
    `fieldgate: ${isExplained ? inert(error.message) : `internal error (${describeFault(error)})`}\n`,
  );
});
