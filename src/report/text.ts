import { styleText } from 'node:util';
import { inert } from './inert.js';
import { remarksOf, totalsOf, type Remark } from './remarks.js';
import type { Results } from './results.js';

const COLOURS = { error: 'red', warning: 'yellow', unchecked: 'magenta', note: 'cyan' } as const;

export function formatText(results: Results, colour: boolean): string {
  const lines = remarksOf(results, true).map((remark) => lineOf(remark, colour));
  return lines.join('') + totalsOf(results);
}

/** In the form that compilers use and editors link. */
export function lineOf({ location, label, text, rule }: Remark, colour = false): string {
  const shown = colour ? styleText(COLOURS[label], label, { validateStream: false }) : label;
  return `${inert(location)}: ${shown}: ${inert(text)}${rule === undefined ? '' : ` [${rule}]`}\n`;
}
