import { Option, type Command } from 'commander';
import type { CheckOptions } from './check.js';
import { schemaLocationOption } from './schema-location-flag.js';
import {
  configOption,
  examples,
  EXIT_STATUS,
  ignoreOption,
  outputOption,
  repeated,
  schemaOptions,
} from './shared-flags.js';

export type { CheckOptions };

interface Flags extends Omit<CheckOptions, 'valueFlags' | 'namesSchemas'> {
  dryRun?: boolean;
  set?: string[];
  setString?: string[];
}

export function addCheck(program: Command): void {
  const command: Command = program
    .command('check')
    .description('check manifests, charts and kustomizations, as a first install would be')
    .argument('[path...]', 'files, folders, charts, or - for standard input')
    .option('--crds <path>', 'file or folder of CRDs; may be repeated', repeated)
    .addOption(schemaLocationOption())
    .option('-f, --values <file>', 'values for a chart that is named; may be repeated', repeated)
    .option('--set <key=value>', "as Helm's; may be repeated", repeated)
    .option('--set-string <key=value>', "as Helm's; may be repeated", repeated)
    .option(
      '--charts <folder>',
      'folder of charts that the repository uses and lacks; may be repeated',
      repeated,
    )
    .option('--allow-network', 'pull charts, and fetch remote bases and schemas')
    .option('--exclude <pattern>', 'leave out paths, in the syntax of .gitignore; may be repeated', repeated)
    .option('--since <revision>', 'check only what a change since this git revision can reach')
    .addOption(
      new Option('--dry-run', 'try every write on the cluster, as a dry run').conflicts([
        'schemas',
        'kubeVersion',
      ]),
    )
    .addOption(configOption())
    .option('-n, --namespace <name>', 'namespace of a chart, and of objects that name none')
    .option('--release <name>', 'name of the Helm release')
    .addOption(outputOption('github', 'exemptions'))
    .addOption(ignoreOption())
    .addHelpText(
      'after',
      examples(
        'fieldgate check .',
        'fieldgate check . --since origin/main',
        'fieldgate check charts/web --values production.yaml',
        'fieldgate check manifests/ --crds crds/ --output sarif',
        'kustomize build . | fieldgate check - --cluster',
      ) + EXIT_STATUS,
    )
    .action(async (paths: string[], flags: Flags) => {
      const valueFlags = Object.entries({
        values: flags.values,
        set: flags.set,
        'set-string': flags.setString,
      }).flatMap(([flag, given = []]) => given.map((text) => `--${flag}=${text}`));
      const namesSchemas = schemaOptions().some(
        (option) => command.getOptionValueSource(option.attributeName()) === 'cli',
      );
      const options = { ...flags, valueFlags, namesSchemas };
      process.exitCode = flags.dryRun
        ? await (await import('./check-dry-run.js')).checkDryRun(paths, options)
        : await (await import('./check.js')).check(paths, options);
    });
  for (const option of schemaOptions()) command.addOption(option);
}
