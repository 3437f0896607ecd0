import { inert } from './inert.js';
import { joined } from './phrases.js';
import { remarksOf, totalsOf } from './remarks.js';
import type { Results } from './results.js';

const escape = (text: string, special: RegExp): string =>
  inert(text).replace(special, (character) => encodeURIComponent(character));

/** Workflow commands, which GitHub shows at the lines of a pull request. `locate` gives a file's path in the checkout. */
export function formatGithub(results: Results, locate: (file: string) => string): string {
  const lines = remarksOf(results, true).map(({ label, fails, rule, file, line, location, text }) => {
    const command = label === 'warning' ? 'warning' : fails ? 'error' : 'notice';
    const properties = joined(
      ',',
      file && `file=${escape(locate(file), /[%:,]/g)}`,
      line === undefined ? undefined : `line=${line}`,
      `title=fieldgate ${rule ?? label}`,
    );
    // The log shows only the message.
    return `::${command} ${properties}::${escape(`${location}: ${text}`, /%/g)}\n`;
  });
  return lines.join('') + totalsOf(results);
}
