import type { Subject } from '../pipeline/verdict.js';
import { inertJson } from './inert.js';
import type { Results } from './results.js';

/** Every entry has every field; what is not known is null. */
export function formatJson({ entries, summary }: Results): string {
  const findings = entries.flatMap(({ subject, findings }) =>
    findings.map(({ rule, level, path, line, message, hint, reason }) => ({
      rule,
      level,
      ...fieldsOf(subject, line),
      path,
      message,
      hint: hint ?? null,
      reason: reason ?? null,
    })),
  );
  const unchecked = entries.flatMap(({ subject, unchecked }) =>
    unchecked === undefined ? [] : [{ ...fieldsOf(subject, subject.line), ...unchecked }],
  );
  return inertJson({ findings, unchecked, summary });
}

function fieldsOf(subject: Subject, line: number | undefined): Record<string, string | number | null> {
  return {
    apiVersion: subject.apiVersion ?? null,
    kind: subject.kind ?? null,
    namespace: subject.namespace ?? null,
    name: subject.name ?? null,
    file: subject.file ?? subject.template ?? null,
    line: subject.file === undefined ? null : (line ?? null),
    template: subject.template ?? null,
    release: subject.release ?? null,
    chart: subject.chart ?? null,
  };
}
