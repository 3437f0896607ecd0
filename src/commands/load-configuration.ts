import type { Configuration } from '../configuration/policy.js';
import { InputError, readText } from './read-files.js';

export async function loadConfiguration(file: string | undefined): Promise<Configuration> {
  if (file === undefined) return {};
  // ajv takes longer to load than a small check takes to run.
  const { ConfigurationError, parseConfiguration } = await import('../configuration/parse.js');
  try {
    return parseConfiguration(readText(file));
  } catch (error) {
    if (!(error instanceof ConfigurationError || error instanceof InputError)) throw error;
    throw new InputError(`${file}: ${error.message}`);
  }
}
