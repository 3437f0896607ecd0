import { inert } from './inert.js';
import { count, pointOf } from './phrases.js';
import { placeOf } from './remarks.js';
import { isIncomplete, locationOf, titleOf, type Results, type Result } from './results.js';

type CaseStatus = 'failure' | 'error' | 'skipped' | undefined;

/** A test case for each object: an error is a failure, and what went unchecked is an error. */
export function formatJunit(results: Results): string {
  const cases = results.entries.map((result) => ({ result, status: statusOf(result, results) }));
  const total = (wanted: CaseStatus): number => cases.filter(({ status }) => status === wanted).length;
  const totals = `tests="${cases.length}" failures="${total('failure')}" errors="${total('error')}"`;
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites name="fieldgate" ${totals}>`,
    `  <testsuite name="fieldgate" ${totals} skipped="${total('skipped')}">`,
    ...cases.map(({ result, status }) => `    ${formatCase(result, status)}`),
    '  </testsuite>',
    '</testsuites>\n',
  ].join('\n');
}

function statusOf(result: Result, results: Results): CaseStatus {
  if (result.unchecked !== undefined) return isIncomplete(result, results) ? 'error' : 'skipped';
  return result.findings.some(({ level }) => level === 'error') ? 'failure' : undefined;
}

function formatCase({ subject, findings, unchecked }: Result, status: CaseStatus): string {
  const lines = findings
    .map((finding) =>
      xml(
        `${locationOf(placeOf(subject, finding), finding.line)}: ${finding.level}: ${pointOf(finding)} [${finding.rule}]`,
      ),
    )
    .join('\n');
  const message = xml(unchecked?.reason ?? count(findings.length, 'finding'));
  const warnings = lines === '' ? '' : `<system-out>${lines}</system-out>`;
  const body = status === undefined ? warnings : `<${status} message="${message}">${lines}</${status}>`;
  const name = titleOf(subject) || locationOf(subject, subject.line);
  return `<testcase classname="${xml(locationOf(subject))}" name="${xml(name)}">${body}</testcase>`;
}

function xml(text: string): string {
  return inert(text).replace(/[<>&"']/g, (character) => `&#${character.charCodeAt(0)};`);
}
