import type { Command } from 'commander';
import type { ScanOptions } from './scan.js';
import {
  contextOption,
  examples,
  EXIT_STATUS,
  ignoreOption,
  kubeconfigOption,
  kubeVersionOption,
  outputOption,
  repeated,
} from './shared-flags.js';

export function addScan(program: Command): void {
  program
    .command('scan')
    .description('report what the next deploy of each installed release and applied object would be denied')
    .option('-n, --namespace <name>', 'scan one namespace, not all')
    .option('--crds <path>', 'preview an upgrade to these CRDs; may be repeated', repeated)
    .addOption(
      Object.assign(kubeVersionOption().default(undefined), {
        description: 'preview an upgrade to this Kubernetes version',
      }),
    )
    .addOption(kubeconfigOption())
    .addOption(contextOption())
    .option('--config <file>', 'rule levels and exemptions, if not the installed ones')
    .addOption(outputOption('exemptions'))
    .addOption(ignoreOption())
    .addHelpText(
      'after',
      examples(
        'fieldgate scan',
        'fieldgate scan --output exemptions > exemptions.yaml',
        'fieldgate scan --crds new-crds/',
        'fieldgate scan --kube-version 1.34',
      ) + EXIT_STATUS,
    )
    .action(async (options: ScanOptions) => {
      process.exitCode = await (await import('./scan.js')).scan(options);
    });
}
