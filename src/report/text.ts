import { styleText } from 'node:util';
import { inert } from './inert.js';
import { remarksOf, totalsOf } from './remarks.js';
import type { Results } from './results.js';

const COLOURS = { error: 'red', warning: 'yellow', unchecked: 'magenta', note: 'cyan' } as const;

/** A line for each finding, in the form that compilers use and editors link. */
export function formatText(results: Results, colour: boolean): string {
  const lines = remarksOf(results, true).map(({ location, label, text, rule }) => {
    const shown = colour ? styleText(COLOURS[label], label, { validateStream: false }) : label;
    return `${inert(location)}: ${shown}: ${inert(text)}${rule === undefined ? '' : ` [${rule}]`}\n`;
  });
  return lines.join('') + totalsOf(results);
}
