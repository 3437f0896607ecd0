import {
  exemptOf,
  findingsOf,
  restOf,
  type Finding,
  type Subject,
  type Unchecked,
  type Verdict,
} from '../check/verdict.js';
import { joined, nameOf } from './phrases.js';

export interface ShownFinding extends Omit<Finding, 'hint' | 'line'> {
  hint: string | undefined;
  line: number | undefined;
}

export interface Result {
  subject: Subject;
  findings: ShownFinding[];
  unchecked?: Pick<Unchecked, 'cause' | 'reason'>;
}

export interface Summary {
  /** Objects that were checked. */
  checked: number;
  errors: number;
  warnings: number;
  exempt: number;
  unchecked: number;
  /** YAML documents that are not Kubernetes objects. */
  skipped: number;
}

/** What `check` and `scan` print. It keeps no manifest, so a long run holds only its results. */
export interface Report {
  results: Result[];
  summary: Summary;
  /** A kind with no schema does not fail the run. */
  ignoreMissingSchemas: boolean;
}

export function emptyReport(ignoreMissingSchemas = false): Report {
  const summary = { checked: 0, errors: 0, warnings: 0, exempt: 0, unchecked: 0, skipped: 0 };
  return { results: [], summary, ignoreMissingSchemas };
}

export function addVerdicts(report: Report, verdicts: Iterable<Verdict>): void {
  const { results, summary } = report;
  for (const verdict of verdicts) {
    const { subject } = verdict;
    if (verdict.status === 'unchecked') {
      summary.unchecked++;
      results.push({ subject, findings: [], unchecked: { cause: verdict.cause, reason: verdict.reason } });
      continue;
    }
    // Lines in a release record mean nothing to its author.
    const findings = findingsOf(verdict).map((finding) => ({
      ...finding,
      hint: finding.hint(),
      line: subject.file === undefined ? undefined : finding.line(),
    }));
    if (subject.kind !== undefined) summary.checked++;
    summary.exempt += exemptOf(verdict).length;
    for (const { level } of findings) summary[`${level}s`]++;
    results.push({ subject, findings });
    const rest = restOf(verdict);
    if (rest !== undefined) addVerdicts(report, [rest]);
  }
}

export function addReport(whole: Report, part: Report): void {
  for (const result of part.results) whole.results.push(result);
  for (const key of Object.keys(part.summary) as (keyof Summary)[]) whole.summary[key] += part.summary[key];
}

/** Whether a result keeps the run from counting as complete. */
export function isIncomplete({ unchecked }: Result, { ignoreMissingSchemas }: Report): boolean {
  return unchecked !== undefined && !(ignoreMissingSchemas && unchecked.cause === 'no-schema');
}

/** `deploy.yaml:12`, or for `scan` the release or namespace. */
export function locationOf({ file, namespace, release }: Subject, line?: number): string {
  if (file !== undefined) return joined(':', file, line?.toString());
  return release === undefined ? (namespace ?? 'cluster') : `release ${joined('/', namespace, release)}`;
}

/** `Deployment web (web/templates/deployment.yaml)` */
export function titleOf(subject: Subject): string {
  const name = nameOf(subject);
  return subject.template === undefined || name === ''
    ? name || (subject.template ?? '')
    : `${name} (${subject.template})`;
}

/** `spec.port: undeclared field; did you mean "ports"?` */
export function pointOf({ path, message, hint }: ShownFinding): string {
  return `${path}: ${joined('; ', message, hint)}`;
}
