import { styleText } from 'node:util';
import { inert } from './inert.js';
import { count, joined, pointOf } from './phrases.js';
import { locationOf, titleOf, type Results } from './results.js';

const COLOURS = { error: 'red', warning: 'yellow', unchecked: 'magenta' } as const;

/** A line for each finding, in the form that compilers use and editors link. */
export function formatText({ entries, summary }: Results, colour: boolean): string {
  const line = (location: string, label: keyof typeof COLOURS, text: string): string => {
    const shown = colour ? styleText(COLOURS[label], label, { validateStream: false }) : label;
    return `${inert(location)}: ${shown}: ${inert(text)}\n`;
  };
  const lines = entries.flatMap(({ subject, findings, unchecked }) =>
    unchecked === undefined
      ? findings.map((finding) =>
          line(
            locationOf(subject, finding.line),
            finding.level,
            `${titleOf(subject)}: ${pointOf(finding)} [${finding.rule}]`,
          ),
        )
      : [
          line(
            locationOf(subject, subject.line),
            'unchecked',
            joined(': ', titleOf(subject), unchecked.reason),
          ),
        ],
  );
  const totals = joined(
    ', ',
    count(summary.errors, 'error'),
    count(summary.warnings, 'warning'),
    summary.exempt > 0 ? `${summary.exempt} exempt` : undefined,
    summary.unchecked > 0 ? `${summary.unchecked} unchecked` : undefined,
    summary.skipped > 0 ? `${count(summary.skipped, 'other YAML document')} passed over` : undefined,
  );
  return `${lines.join('')}${count(summary.checked, 'object')} checked: ${totals}\n`;
}
