import { findingsOf, type Subject, type Verdict } from '../pipeline/verdict.js';
import { shorten } from '../manifest/path.js';
import type { Level } from '../rules/rule.js';
import { inert } from './inert.js';
import { briefPath, joined, nameOf, pointOf, showFinding } from './phrases.js';

// Past 4,096 characters in all, the API server cuts warnings and drops the rest.
const BUDGET = 3900;
const MAX_LINE_LENGTH = 400;
const MAX_NAME_LENGTH = 80;

/** Admission warnings: errors if they do not deny, then what went unchecked, then warnings. */
export function formatWarnings(verdicts: readonly Verdict[], withErrors: boolean): string[] {
  const lines: string[] = [];
  const left = { findings: verdicts.reduce((sum, { omitted = 0 }) => sum + omitted, 0), unchecked: 0 };
  let room = BUDGET;
  const add = (group: keyof typeof left, subject: Subject, point: () => string): void => {
    const line = room > 0 ? formatLine(subject, point()) : '';
    room -= line.length;
    if (room > 0) lines.push(line);
    else left[group]++;
  };
  const addFindings = (level: Level): void => {
    for (const verdict of verdicts) {
      for (const finding of findingsOf(verdict)) {
        if (finding.level !== level) continue;
        add('findings', verdict.subject, () => {
          const shown = showFinding(finding);
          const brief = {
            ...shown,
            path: briefPath(shown.path),
            template: shown.template ?? verdict.subject.template,
          };
          const point = pointOf(brief);
          // The end of a long line is cut, and why it is only a warning says more than the cure.
          const isLong = point.length > MAX_LINE_LENGTH - MAX_NAME_LENGTH;
          return isLong && shown.reason !== undefined ? pointOf({ ...brief, hint: undefined }) : point;
        });
      }
    }
  };

  if (withErrors) addFindings('error');
  for (const verdict of verdicts) {
    if (verdict.status === 'unchecked')
      add('unchecked', verdict.subject, () => `not checked: ${verdict.reason}`);
  }
  addFindings('warning');

  const rest = [
    left.findings > 0 ? `${left.findings} more findings` : undefined,
    left.unchecked > 0 ? `${left.unchecked} more not checked` : undefined,
  ];
  return left.findings + left.unchecked === 0 ? lines : [...lines, `fieldgate: and ${joined(', ', ...rest)}`];
}

function formatLine(subject: Subject, point: string): string {
  const name = shorten(nameOf(subject), MAX_NAME_LENGTH);
  const text = joined(': ', 'fieldgate', name || subject.template, point);
  const line =
    name !== '' && subject.template !== undefined && !point.includes(subject.template)
      ? `${text} (${subject.template})`
      : text;
  return shorten(inert(shorten(line, MAX_LINE_LENGTH)), MAX_LINE_LENGTH);
}
