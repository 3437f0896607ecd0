import type { Command } from 'commander';
import type { ProbeOptions } from './probe.js';
import { contextOption, kubeconfigOption } from './shared-flags.js';

export function addProbe(program: Command): void {
  program
    .command('probe')
    .description('prove with a dry run that the cluster denies an undeclared field; `helm test` runs this')
    .requiredOption('-n, --namespace <name>', 'a namespace in deny mode')
    .addOption(kubeconfigOption())
    .addOption(contextOption())
    .action(async (options: ProbeOptions) => {
      process.exitCode = await (await import('./probe.js')).probe(options);
    });
}
