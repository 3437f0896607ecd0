import { inert } from './inert.js';
import { count } from './phrases.js';
import { isIncomplete, locationOf, pointOf, titleOf, type Report, type Result } from './report.js';

type Outcome = 'failure' | 'error' | 'skipped' | undefined;

/** A test case for each object: an error is a failure, and what went unchecked is an error. */
export function formatJunit(report: Report): string {
  const cases = report.results.map((result) => ({ result, outcome: outcomeOf(result, report) }));
  const total = (wanted: Outcome): number => cases.filter(({ outcome }) => outcome === wanted).length;
  const totals = `tests="${cases.length}" failures="${total('failure')}" errors="${total('error')}"`;
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites name="fieldgate" ${totals}>`,
    `  <testsuite name="fieldgate" ${totals} skipped="${total('skipped')}">`,
    ...cases.map(({ result, outcome }) => `    ${formatCase(result, outcome)}`),
    '  </testsuite>',
    '</testsuites>\n',
  ].join('\n');
}

function outcomeOf(result: Result, report: Report): Outcome {
  if (result.unchecked !== undefined) return isIncomplete(result, report) ? 'error' : 'skipped';
  return result.findings.some(({ level }) => level === 'error') ? 'failure' : undefined;
}

function formatCase({ subject, findings, unchecked }: Result, outcome: Outcome): string {
  const lines = findings
    .map((finding) =>
      xml(`${locationOf(subject, finding.line)}: ${finding.level}: ${pointOf(finding)} [${finding.rule}]`),
    )
    .join('\n');
  const message = xml(unchecked?.reason ?? count(findings.length, 'finding'));
  const warnings = lines === '' ? '' : `<system-out>${lines}</system-out>`;
  const body = outcome === undefined ? warnings : `<${outcome} message="${message}">${lines}</${outcome}>`;
  const name = titleOf(subject) || locationOf(subject, subject.line);
  return `<testcase classname="${xml(locationOf(subject))}" name="${xml(name)}">${body}</testcase>`;
}

function xml(text: string): string {
  return inert(text).replace(/[<>&"']/g, (character) => `&#${character.charCodeAt(0)};`);
}
