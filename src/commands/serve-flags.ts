import { Option, type Command } from 'commander';
import { MODES } from '../admission/mode.js';
import type { ServeOptions } from './serve-sources.js';
import {
  configOption,
  examples,
  kubeconfigOption,
  kubeVersionOption,
  repeated,
  wholeNumber,
} from './shared-flags.js';

export function addServe(program: Command): void {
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
    .option('--no-read-objects', 'do not read the stored objects of a release')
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
      process.exitCode = await (await import('./serve.js')).serve(options);
    });
}
