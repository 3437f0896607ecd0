import type { Finding, Subject, Verdict } from '../pipeline/verdict.js';
import { addVerdicts, type Results } from '../report/results.js';
import type { GapError } from './gap.js';

export interface Recorder {
  verdicts: (verdicts: readonly Verdict[]) => void;
  gaps: (gaps: readonly GapError[]) => void;
}

/** Adds what was rendered to the results. A mistake in a base or a template comes out in many objects, and is told once. */
export function recorder(results: Results): Recorder {
  const told = new Set<string>();
  const toldAsError = new Set<string>();

  const isFresh = (finding: Finding, subject: Subject): boolean => {
    const { rule, fault, path, level } = finding;
    const written = finding.written();
    if (written?.file === undefined) return true;
    const where =
      written.line === undefined ||
      (subject.template !== undefined && written.file === subject.file && !written.valuesPath)
        ? [subject.kind, subject.template, path]
        : path.at(-1);
    const key = JSON.stringify([written.file, written.line, rule, fault, where]);
    if ((level === 'error' ? toldAsError : told).has(key)) return false;
    told.add(key);
    if (level === 'error') toldAsError.add(key);
    return true;
  };

  return {
    verdicts: (verdicts) =>
      addVerdicts(
        results,
        verdicts.map((verdict) =>
          verdict.status === 'findings'
            ? { ...verdict, findings: verdict.findings.filter((one) => isFresh(one, verdict.subject)) }
            : verdict,
        ),
      ),
    gaps: (gaps) => {
      const failing = new Set(gaps.filter(({ isExcused }) => !isExcused).map(({ message }) => message));
      for (const { spot, message, isExcused, isGeneral } of gaps) {
        const key = JSON.stringify(isGeneral ? message : [spot.file, spot.line, message]);
        if (told.has(key) || (isExcused && failing.has(message))) continue;
        told.add(key);
        const unchecked = {
          cause: isExcused ? 'unavailable' : 'unreadable',
          reason: message,
          isExcused,
        } as const;
        results.entries.push({
          subject: { file: spot.file, line: spot.line },
          findings: [],
          unchecked,
        });
        results.summary.unchecked++;
      }
    },
  };
}
