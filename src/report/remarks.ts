import type { Subject } from '../pipeline/verdict.js';
import type { RuleId } from '../rules/rule.js';
import { count, joined, pointOf, type ShownFinding } from './phrases.js';
import { isIncomplete, locationOf, titleOf, type Results } from './results.js';

/** One thing that a report says: a finding, something unchecked, or a note of a rule that was not run. */
export interface Remark {
  label: 'error' | 'warning' | 'unchecked' | 'note';
  fails: boolean;
  subject: Subject;
  finding?: ShownFinding;
  rule?: RuleId;
  file?: string;
  line?: number;
  location: string;
  point: string;
  /** The point, after what it is about. */
  text: string;
}

/** Where a finding is to be mended. Lines in a release record mean nothing to its author. */
export function placeOf(subject: Subject, finding: ShownFinding): Subject {
  const file = finding.file ?? subject.file;
  return { ...subject, file, line: file === undefined ? undefined : finding.line };
}

/** With `sumsUp`, what is said of a whole kind is said of its first object, with the number of the others. */
export function remarksOf(results: Results, sumsUp: boolean): Remark[] {
  const drafts: { remark: Omit<Remark, 'text'>; others: number }[] = [];
  const byKind = new Map<string, (typeof drafts)[number]>();
  const add = (
    subject: Subject,
    remark: Pick<Remark, 'label' | 'fails' | 'finding' | 'rule'>,
    point: string,
    isOfKind = false,
  ): void => {
    const key = sumsUp && isOfKind ? JSON.stringify([subject.apiVersion, subject.kind, point]) : undefined;
    const first = key === undefined ? undefined : byKind.get(key);
    if (first !== undefined) {
      first.others++;
      return;
    }
    const { file, line } = subject;
    const draft = {
      remark: {
        ...remark,
        subject,
        file,
        line: file === undefined ? undefined : line,
        location: locationOf(subject, line),
        point,
      },
      others: 0,
    };
    drafts.push(draft);
    if (key !== undefined) byKind.set(key, draft);
  };

  for (const result of results.entries) {
    const { subject, findings, unchecked, passedOver = [] } = result;
    if (unchecked !== undefined)
      add(
        subject,
        { label: 'unchecked', fails: isIncomplete(result, results) },
        unchecked.reason,
        unchecked.cause === 'no-schema',
      );
    for (const finding of findings) {
      const { level, rule } = finding;
      add(
        placeOf(subject, finding),
        { label: level, fails: level === 'error', finding, rule },
        pointOf(finding),
      );
    }
    for (const { path, reason } of passedOver)
      add(subject, { label: 'note', fails: false }, joined(': ', path, reason), true);
  }
  return drafts.map(({ remark, others }) => ({
    ...remark,
    text: joined(': ', titleOf(remark.subject) + (others > 0 ? ` and ${others} more` : ''), remark.point),
  }));
}

export function totalsOf({ summary }: Results): string {
  const totals = joined(
    ', ',
    count(summary.errors, 'error'),
    count(summary.warnings, 'warning'),
    summary.exempt > 0 ? `${summary.exempt} exempt` : undefined,
    summary.unchecked > 0 ? `${summary.unchecked} unchecked` : undefined,
    summary.skipped > 0 ? `${count(summary.skipped, 'other YAML document')} passed over` : undefined,
  );
  return `${count(summary.checked, 'object')} checked: ${totals}\n`;
}
