import type { Command } from 'commander';
import type { SchemasOptions } from './schemas.js';
import { contextOption, examples, kubeconfigOption } from './shared-flags.js';

export function addSchemas(program: Command): void {
  program
    .command('schemas')
    .description("print a snapshot of a cluster's schemas, feature gates and mutators, for checks without it")
    .addOption(kubeconfigOption())
    .addOption(contextOption())
    .addHelpText(
      'after',
      examples('fieldgate schemas > production.schemas', 'fieldgate check . --schemas production.schemas'),
    )
    .action(async (options: SchemasOptions) => {
      await (await import('./schemas.js')).schemas(options);
    });
}
