import type { Subject } from '../check/verdict.js';
import { inertJson } from './inert.js';
import type { Report } from './report.js';

/** Every entry has every field; what is not known is null. */
export function formatJson({ results, summary }: Report): string {
  const findings = results.flatMap(({ subject, findings }) =>
    findings.map(({ rule, level, path, line, message, hint }) => ({
      rule,
      level,
      ...fieldsOf(subject, line),
      path,
      message,
      hint: hint ?? null,
    })),
  );
  const unchecked = results.flatMap(({ subject, unchecked }) =>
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
