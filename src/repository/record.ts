import type { Document } from '../manifest/manifest.js';
import type { ManifestSet } from '../pipeline/read.js';
import type { Finding, Subject, Verdict } from '../pipeline/verdict.js';
import { addVerdicts, type Results } from '../report/results.js';
import type { GapError } from './gap.js';

export interface Recorder {
  /** Those of a set, in the order of its documents. */
  verdicts: (verdicts: readonly Verdict[], set: ManifestSet & { documents: readonly Document[] }) => void;
  gaps: (gaps: readonly GapError[]) => void;
}

/** Adds what was rendered to the results. A mistake in a base or a template comes out in many objects, and is told once. */
export function recorder(results: Results, show: (file: string) => string): Recorder {
  const told = new Set<string>();
  const toldAsError = new Set<string>();

  const placed = (
    finding: Finding,
    subject: Subject,
    document: Document | undefined,
  ): { finding: Finding; key: string } => {
    const { rule, fault, path } = finding;
    let written = finding.written();
    if (written?.file === undefined && document?.status === 'manifest') {
      const { file, line } = document.locate?.(path) ?? {};
      written = { ...written, file, line };
    }
    const where =
      written?.line === undefined ||
      (subject.template !== undefined && written.file === subject.file && !written.valuesPath)
        ? [subject.kind, subject.template, path]
        : path.at(-1);
    const shown = { ...written, file: written?.file === undefined ? undefined : show(written.file) };
    return {
      finding: { ...finding, written: () => shown },
      key: JSON.stringify([shown.file, shown.line, rule, fault, where]),
    };
  };

  return {
    verdicts: (verdicts, set) => {
      const relocated = verdicts.map((verdict, index): Verdict => {
        const document = set.documents[index];
        const needsLine = verdict.status === 'unchecked' || verdict.passedOver !== undefined;
        const found =
          document === undefined
            ? set.locateValue?.([])
            : needsLine && document.status === 'manifest'
              ? document.locate?.([])
              : undefined;
        const { file = verdict.subject.file, line = verdict.subject.line } = found ?? {};
        const subject = { ...verdict.subject, file: file === undefined ? undefined : show(file), line };
        if (verdict.status !== 'findings') return { ...verdict, subject };
        const fresh = verdict.findings
          .map((finding) => placed(finding, verdict.subject, document))
          .filter(({ finding, key }) => !(finding.level === 'error' ? toldAsError : told).has(key));
        for (const { finding, key } of fresh) {
          told.add(key);
          if (finding.level === 'error') toldAsError.add(key);
        }
        return {
          ...verdict,
          subject,
          findings: fresh.map(({ finding }) => finding),
          rest: verdict.rest && { ...verdict.rest, subject },
        };
      });
      addVerdicts(results, relocated);
    },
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
          subject: { file: show(spot.file), line: spot.line },
          findings: [],
          unchecked,
        });
        results.summary.unchecked++;
      }
    },
  };
}
