import { formatPath } from '../manifest/path.js';
import { exemptOf, findingsOf, restOf, type Subject, type Verdict } from '../pipeline/verdict.js';
import { joined, nameOf, showFinding, type ShownFinding } from './phrases.js';
import { isRepeatedGap, splitRepeats, type ReaderGap, type Told } from './repeats.js';

export interface Result {
  subject: Subject;
  findings: ShownFinding[];
  /** Findings that an earlier object has told already. Each still needs its own exemption. */
  repeats?: ShownFinding[];
  unchecked?: ReaderGap;
  passedOver?: { path: string; reason: string }[];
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
export interface Results {
  entries: Result[];
  summary: Summary;
  /** A kind with no schema does not fail the run. */
  ignoreMissingSchemas: boolean;
  told: Told;
}

export function emptyResults(ignoreMissingSchemas = false): Results {
  const summary = { checked: 0, errors: 0, warnings: 0, exempt: 0, unchecked: 0, skipped: 0 };
  return { entries: [], summary, ignoreMissingSchemas, told: new Map() };
}

export function addVerdicts(results: Results, verdicts: Iterable<Verdict>): void {
  const { entries, summary } = results;
  for (const verdict of verdicts) {
    const { subject } = verdict;
    if (verdict.status === 'unchecked') {
      summary.unchecked++;
      entries.push({ subject, findings: [], unchecked: { cause: verdict.cause, reason: verdict.reason } });
      continue;
    }
    const { fresh: findings, repeats } = splitRepeats(
      results.told,
      subject,
      findingsOf(verdict).map(showFinding),
    );
    if (subject.kind !== undefined) summary.checked++;
    summary.exempt += exemptOf(verdict).length;
    for (const { level } of findings) summary[`${level}s`]++;
    const passedOver = verdict.passedOver?.map(({ path, reason }) => ({ path: formatPath(path), reason }));
    entries.push({ subject, findings, repeats, passedOver });
    const rest = restOf(verdict);
    if (rest !== undefined) addVerdicts(results, [rest]);
  }
}

/** For what a reader could not render. Add those that fail the run first. */
export function addGap(results: Results, subject: Subject, gap: ReaderGap): void {
  if (isRepeatedGap(results.told, subject, gap)) return;
  results.entries.push({ subject, findings: [], unchecked: gap });
  results.summary.unchecked++;
}

export function addResults(whole: Results, part: Results): void {
  for (const result of part.entries) whole.entries.push(result);
  for (const key of Object.keys(part.summary) as (keyof Summary)[]) whole.summary[key] += part.summary[key];
}

/** Whether a result keeps the run from counting as complete. */
export function isIncomplete({ unchecked }: Result, { ignoreMissingSchemas }: Results): boolean {
  return (
    unchecked !== undefined &&
    !unchecked.isExcused &&
    !(ignoreMissingSchemas && unchecked.cause === 'no-schema')
  );
}

/** `deploy.yaml:12`, or for `scan` the release or namespace. */
export function locationOf({ file, namespace, release }: Subject, line?: number): string {
  if (file !== undefined) return joined(':', file, line?.toString());
  return release === undefined ? (namespace ?? 'cluster') : `release ${joined('/', namespace, release)}`;
}

/** `Deployment web (web/templates/deployment.yaml)` */
export function titleOf(subject: Subject): string {
  const name = nameOf(subject);
  if (name === '' && subject.template === 'values' && subject.file !== undefined)
    return `chart ${subject.chart ?? ''}`;
  return subject.template === undefined || name === ''
    ? name || (subject.template ?? '')
    : `${name} (${subject.template})`;
}
