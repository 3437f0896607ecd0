import type { Cause, Subject } from '../pipeline/verdict.js';
import type { RuleId } from '../rules/rule.js';
import { describeFault } from './faults.js';
import { count, joined, pointOf, type ShownFinding } from './phrases.js';
import { isIncomplete, locationOf, titleOf, type Result, type Results } from './results.js';

const UNREAD_DEFAULT = describeFault({ type: 'unused', isDefault: true });
const MAX_DEFAULTS_NAMED = 3;

/** One thing that a report says: a finding, something unchecked, or a note of a rule that was not run. */
export interface Remark {
  label: 'error' | 'warning' | 'unchecked' | 'note';
  fails: boolean;
  subject: Subject;
  finding?: ShownFinding;
  rule?: RuleId;
  cause?: Cause;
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

/**
 * With `sumsUp`, what is said of a whole kind is said of its first object, with the number of the others,
 * and the unread defaults of a chart are one remark.
 */
export function remarksOf(results: Results, sumsUp: boolean): Remark[] {
  const remarks = results.entries.flatMap((result) => remarksOn(result, results));
  if (!sumsUp) return remarks;
  return [...Map.groupBy(remarks, (remark) => groupOf(remark) ?? remark).values()].flatMap(sumUp);
}

function remarksOn(result: Result, results: Results): Remark[] {
  const { subject, findings, unchecked, passedOver = [] } = result;
  const fails = isIncomplete(result, results);
  return [
    ...(unchecked
      ? [remarkAt(subject, { label: 'unchecked', fails, cause: unchecked.cause, point: unchecked.reason })]
      : []),
    ...findings.map((finding) => {
      const { level: label, rule } = finding;
      const point = pointOf(finding);
      return remarkAt(placeOf(subject, finding), { label, fails: label === 'error', finding, rule, point });
    }),
    ...passedOver.map(({ path, reason }) =>
      remarkAt(subject, { label: 'note', fails: false, point: joined(': ', path, reason) }),
    ),
  ];
}

function remarkAt(
  subject: Subject,
  said: Pick<Remark, 'label' | 'fails' | 'finding' | 'rule' | 'cause' | 'point'>,
): Remark {
  const { file, line } = subject;
  return {
    ...said,
    subject,
    file,
    line: file === undefined ? undefined : line,
    location: locationOf(subject, line),
    text: joined(': ', titleOf(subject), said.point),
  };
}

/** Remarks with the same key share a line. */
function groupOf({ label, subject, finding, cause, point }: Remark): string | undefined {
  const { apiVersion, kind, chart, file } = subject;
  if (finding?.message === UNREAD_DEFAULT) return JSON.stringify([chart, file]);
  const isOfKind =
    label === 'note' || cause === 'no-schema' || (cause === 'unavailable' && kind !== undefined);
  return isOfKind ? JSON.stringify([apiVersion, kind, point]) : undefined;
}

function sumUp(group: Remark[]): Remark | Remark[] {
  const [first] = group;
  if (first === undefined || group.length === 1) return group;
  if (first.finding === undefined)
    return { ...first, text: `${titleOf(first.subject)} and ${group.length - 1} more: ${first.point}` };
  // One with a hint is likely a typo, and the others are likely left over.
  const named = group
    .flatMap(({ finding }) => finding ?? [])
    .sort((one, other) => Number(one.hint === undefined) - Number(other.hint === undefined))
    .slice(0, MAX_DEFAULTS_NAMED)
    .map(({ path, hint }) => joined(' ', path, hint && `(${hint})`));
  const more = group.length - named.length;
  const rest = more > 0 ? ` and ${more} more, which --output json lists` : '';
  const point = `no template reads ${group.length} defaults: ${named.join(', ')}${rest}`;
  return remarkAt(first.subject, { ...first, point });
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
