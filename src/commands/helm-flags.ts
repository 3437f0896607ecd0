import { Command, type Option } from 'commander';
import type { PluginOptions } from './helm.js';
import { configOption, examples, EXIT_STATUS, ignoreOption, outputOption, VERSION } from './shared-flags.js';

/** The first argument when Helm runs fieldgate, as plugin.yaml has it. */
export const PLUGIN_ARGUMENT = 'helm-plugin';

/** `helm fieldgate`. Every argument but fieldgate's own options is Helm's. */
export function pluginProgram(): Command {
  const program = new Command('helm fieldgate')
    .description('Tries every write of a Helm install or upgrade as a dry run, and changes nothing.')
    .version(VERSION)
    .exitOverride()
    .enablePositionalOptions()
    .addHelpText(
      'after',
      examples(
        'helm fieldgate install shop ./web -f production.yaml',
        'helm fieldgate upgrade --install shop oci://registry.example.com/web --version 1.4.0',
      ),
    );
  for (const name of ['install', 'upgrade'] as const) {
    const command: Command = program
      .command(name)
      .description(`say what "helm ${name}" would lose or fail on`)
      .usage(`NAME CHART [flags of "helm ${name}"] [options]`)
      .addOption(configOption())
      .addOption(reportOption())
      .addOption(ignoreOption())
      .allowUnknownOption()
      .allowExcessArguments()
      .addHelpText(
        'after',
        `${EXIT_STATUS}\nWhere Helm itself stops, its message and exit status are passed on.`,
      )
      .action(async (options: PluginOptions) => {
        process.exitCode = await (await import('./helm.js')).runPlugin(name, command.args, options);
      });
  }
  return program;
}

// The same command line may go to Helm next, whose own formats then mean the default.
function reportOption(): Option {
  const option = outputOption('github', 'exemptions');
  const parse = option.parseArg?.bind(option);
  return option.argParser((value) => {
    const format = value.replace(/^=/, '');
    return ['table', 'yaml'].includes(format) ? 'text' : parse?.(format, format);
  });
}
