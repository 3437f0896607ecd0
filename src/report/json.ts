import type { Subject } from '../pipeline/verdict.js';
import { inertJson } from './inert.js';
import { placeOf } from './remarks.js';
import type { Results } from './results.js';

/** Every entry has every field; what is not known is null. */
export function formatJson({ entries, summary }: Results): string {
  const findings = entries.flatMap(({ subject, findings }) =>
    findings.map((finding) => ({
      rule: finding.rule,
      level: finding.level,
      ...fieldsOf({ ...placeOf(subject, finding), template: finding.template ?? subject.template }),
      path: finding.path,
      message: finding.message,
      hint: finding.hint ?? null,
      reason: finding.reason ?? null,
      templateLine: finding.templateLine ?? null,
      valuesPath: finding.valuesPath ?? null,
      defaultsPath: finding.defaultsPath ?? null,
    })),
  );
  const unchecked = entries.flatMap(({ subject, unchecked }) =>
    unchecked === undefined
      ? []
      : [{ ...fieldsOf(subject), cause: unchecked.cause, reason: unchecked.reason }],
  );
  const notes = entries.flatMap(({ subject, passedOver = [] }) =>
    passedOver.map((note) => ({ ...fieldsOf(subject), ...note })),
  );
  return inertJson({ findings, unchecked, notes, summary });
}

function fieldsOf(subject: Subject): Record<string, string | number | null> {
  return {
    apiVersion: subject.apiVersion ?? null,
    kind: subject.kind ?? null,
    namespace: subject.namespace ?? null,
    name: subject.name ?? null,
    file: subject.file ?? subject.template ?? null,
    line: subject.file === undefined ? null : (subject.line ?? null),
    template: subject.template ?? null,
    release: subject.release ?? null,
    chart: subject.chart ?? null,
  };
}
