import { Command, CommanderError } from 'commander';
import { addCheck } from './commands/check-flags.js';
import { PLUGIN_ARGUMENT, pluginProgram } from './commands/helm-flags.js';
import { addProbe } from './commands/probe-flags.js';
import { addScan } from './commands/scan-flags.js';
import { addSchemas } from './commands/schemas-flags.js';
import { addServe } from './commands/serve-flags.js';
import { examples, VERSION } from './commands/shared-flags.js';
import { InputError } from './manifest/files.js';
import { describeError } from './pipeline/failure.js';
import { inert } from './report/inert.js';
import { UnavailableError } from './schema/kind.js';

const COULD_NOT_RUN = 2;

function ownProgram(): Command {
  const program = new Command('fieldgate')
    .description('Refuses the manifest fields that a Kubernetes cluster would silently drop.')
    .version(VERSION)
    .exitOverride()
    .addHelpText(
      'after',
      examples('helm template . | fieldgate check -', 'fieldgate scan', 'fieldgate serve --offline'),
    );
  for (const add of [addCheck, addScan, addSchemas, addServe, addProbe]) add(program);
  return program;
}

function run([first, ...rest]: string[]): Promise<Command> {
  // Helm takes flags such as --kube-context out of the arguments, and passes them on in the environment.
  const isPlugin = first === PLUGIN_ARGUMENT && process.env.HELM_BIN !== undefined;
  return isPlugin ? pluginProgram().parseAsync(rest, { from: 'user' }) : ownProgram().parseAsync();
}

// `fieldgate check | head` closes the pipe early, which is no fault.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') process.exitCode = COULD_NOT_RUN;
});

// What goes there is only commentary, and losing it must not change the exit status.
process.stderr.on('error', () => undefined);

run(process.argv.slice(2)).catch((error: unknown) => {
  process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : COULD_NOT_RUN;
  if (error instanceof CommanderError) return;
  const isExplained = error instanceof InputError || error instanceof UnavailableError;
  process.stderr.write(
    `fieldgate: ${isExplained ? inert(error.message) : `internal error (${describeError(error)})`}\n`,
  );
});
