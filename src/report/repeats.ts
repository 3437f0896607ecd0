// A mistake in a base or a template comes out in many objects, and is told once.
import type { Gap, Subject } from '../pipeline/verdict.js';
import type { ShownFinding } from './phrases.js';

/** What has been told, and whether it failed the run. */
export type Told = Map<string, boolean>;

export interface ReaderGap extends Gap {
  /** It is kept outside the repository, and does not fail the run. */
  isExcused?: boolean;
  /** It is the same wherever it is met, as a missing program is. */
  isGeneral?: boolean;
}

/** Parts one object's findings. What was only a warning in another object is told again as an error. */
export function splitRepeats(
  told: Told,
  subject: Subject,
  findings: readonly ShownFinding[],
): { fresh: ShownFinding[]; repeats: ShownFinding[] } {
  const isRepeat = (finding: ShownFinding): boolean => {
    const failed = finding.file === undefined ? undefined : told.get(keyOf(finding, subject));
    return failed !== undefined && (failed || finding.level !== 'error');
  };
  const fresh = findings.filter((finding) => !isRepeat(finding));
  const repeats = findings.filter(isRepeat);
  for (const finding of fresh) {
    if (finding.file !== undefined) told.set(keyOf(finding, subject), finding.level === 'error');
  }
  return { fresh, repeats };
}

function keyOf(finding: ShownFinding, { kind, template, file }: Subject): string {
  const { rule, message, path, line, valuesPath } = finding;
  // Where a finding has only the line of its release, the object and the whole path must tell it from others.
  const hasOwnLine = line !== undefined && (template === undefined || finding.file !== file || valuesPath);
  const field = hasOwnLine ? path.slice(path.lastIndexOf('.') + 1) : [kind, template, path];
  return JSON.stringify([finding.file, line, rule, message, field]);
}

/** An excused gap is left out if the same reason fails the run elsewhere. */
export function isRepeatedGap(told: Told, { file, line }: Subject, gap: ReaderGap): boolean {
  const { reason, isExcused = false, isGeneral } = gap;
  const anywhere = JSON.stringify([reason]);
  const key = isGeneral ? anywhere : JSON.stringify([file, line, reason]);
  if (told.has(key) || (isExcused && told.get(anywhere) === true)) return true;
  told.set(key, !isExcused);
  if (!isExcused) told.set(anywhere, true);
  return false;
}
