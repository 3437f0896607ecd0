import { findingsOf, hasError, restOf, type Unchecked, type Verdict } from '../pipeline/verdict.js';
import { formatPath, shorten } from '../manifest/path.js';
import { inert } from './inert.js';
import { briefPath, count, joined, nameOf, pointOf, showFinding } from './phrases.js';

const MAX_FINDINGS = 50;
const MAX_LINE_LENGTH = 600;

/** The errors of a request under a heading, grouped by object. `outcome` says what became of it. */
export function formatErrors(title: string, verdicts: readonly Verdict[], outcome: string): string {
  const lines: string[] = [];
  let total = 0;
  for (const verdict of verdicts) {
    const errors = findingsOf(verdict).filter(({ level }) => level === 'error');
    const shown = errors.slice(0, Math.max(0, MAX_FINDINGS - total));
    total += errors.length;
    if (shown.length === 0) continue;
    const heading = joined(': ', verdict.subject.template, nameOf(verdict.subject));
    const indent = heading === title ? '  ' : '    ';
    if (heading !== title) lines.push(`  ${heading}`);
    lines.push(...shown.map((finding) => indent + pointOf(showFinding(finding))));
  }
  const atLeast = verdicts.some(restOf) ? 'at least ' : '';
  if (total > MAX_FINDINGS) lines.push(`  and ${atLeast}${total - MAX_FINDINGS} more`);
  return [`${title}: ${atLeast}${count(total, 'error')}, ${outcome}`, ...lines]
    .map((line) => inert(shorten(line, MAX_LINE_LENGTH)))
    .join('\n');
}

/** Names the object too, unless the title does. */
export function nameFirstError(title: string, verdicts: readonly Verdict[]): string | undefined {
  const verdict = verdicts.find(hasError);
  const error = verdict && findingsOf(verdict).find(({ level }) => level === 'error');
  if (verdict === undefined || error === undefined) return undefined;
  const name = nameOf(verdict.subject);
  return inert(joined(': ', name === title ? undefined : name, briefPath(formatPath(error.path))));
}

/** A release that is past a limit, on one line. */
export function formatRefusal(title: string, { subject, reason }: Unchecked, outcome: string): string {
  return `${inert(shorten(joined(': ', title, subject.template, reason), MAX_LINE_LENGTH))}; ${outcome}`;
}
