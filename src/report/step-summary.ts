// The summary of a step of GitHub Actions, which shows only ten annotations of each level.
import { inert } from './inert.js';
import { remarksOf, totalsOf, type Remark } from './remarks.js';
import type { Results } from './results.js';
import { lineOf } from './text.js';

/** GitHub drops a summary of more than 1 MiB, and other commands of the step may add to it. */
const MAX_BYTES = 512 * 1024;

const HEADINGS: [Remark['label'], string][] = [
  ['error', 'Errors'],
  ['unchecked', 'Unchecked'],
  ['warning', 'Warnings'],
  ['note', 'Notes'],
];

/** Markdown. Users' text is only in indented code blocks, which nothing inside a line can end. */
export function formatStepSummary(results: Results, cure: string | undefined): string {
  const remarks = remarksOf(results, true);
  let room = MAX_BYTES;
  const sections = HEADINGS.flatMap(([label, heading]) => {
    const lines = remarks.filter((remark) => remark.label === label).map((remark) => `    ${lineOf(remark)}`);
    const shown = lines.filter((line) => (room -= Buffer.byteLength(line)) >= 0);
    const rest = shown.length < lines.length ? `\n${lines.length - shown.length} more are in the log.\n` : '';
    return lines.length === 0 ? [] : [`#### ${heading}\n\n${shown.join('')}${rest}`];
  });
  const next = cure === undefined ? [] : [`#### Next\n\n    ${inert(cure)}\n`];
  return ['\n### fieldgate\n', totalsOf(results), ...sections, ...next].join('\n');
}
