import type { Command } from 'commander';
import {
  configOption,
  examples,
  EXIT_STATUS,
  ignoreOption,
  outputOption,
  repeated,
  schemaOptions,
  type Output,
  type SchemaOptions,
  type SharedOptions,
} from './shared-flags.js';

export interface CheckOptions extends SharedOptions, SchemaOptions {
  namespace?: string;
  release?: string;
  output: Output;
  ignoreMissingSchemas?: boolean;
}

export function addCheck(program: Command): void {
  const command = program
    .command('check')
    .description('check manifests, as a first install would be')
    .argument('[path...]', 'YAML or JSON files, folders, or - for standard input')
    .option('--crds <path>', 'file or folder of CRDs; may be repeated', repeated)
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
      process.exitCode = await (await import('./check.js')).check(paths, options);
    });
  for (const option of schemaOptions()) command.addOption(option);
}
