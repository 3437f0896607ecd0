import { isAbsolute, sep } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Subject } from '../pipeline/verdict.js';
import { RULES } from '../rules/all.js';
import { inert, inertJson } from './inert.js';
import { joined, pointOf } from './phrases.js';
import { isIncomplete, locationOf, titleOf, type Results } from './results.js';

const UNCHECKED = { id: 'unchecked', level: 'error', summary: 'Input that could not be checked' };

/** SARIF 2.1.0. What went unchecked is a result too, since viewers hide a tool's notifications. */
export function formatSarif(results: Results, version: string): string {
  const rules = [...RULES, UNCHECKED].map(({ id, level, summary }) => ({
    id,
    shortDescription: { text: summary },
    defaultConfiguration: { level },
  }));
  const found = results.entries.flatMap((result) => {
    const { subject, findings, unchecked } = result;
    if (unchecked === undefined) {
      return findings.map((finding) =>
        toResult(finding.rule, finding.level, pointOf(finding), subject, finding.line),
      );
    }
    const level = isIncomplete(result, results) ? 'error' : 'note';
    return [toResult(UNCHECKED.id, level, `not checked: ${unchecked.reason}`, subject, subject.line)];
  });
  const executionSuccessful = !results.entries.some((result) => isIncomplete(result, results));
  return inertJson({
    $schema: 'https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json',
    version: '2.1.0',
    runs: [
      {
        tool: { driver: { name: 'fieldgate', version, rules } },
        invocations: [{ executionSuccessful }],
        results: found,
      },
    ],
  });
}

function toResult(ruleId: string, level: string, point: string, subject: Subject, line?: number): object {
  const { file } = subject;
  const location =
    file === undefined
      ? {
          logicalLocations: [
            { fullyQualifiedName: inert(joined(': ', locationOf(subject), titleOf(subject))) },
          ],
        }
      : { physicalLocation: { artifactLocation: { uri: uriOf(file) }, region: { startLine: line ?? 1 } } };
  // SARIF reads `[text](target)` in a plain message as a link.
  const text = inert(joined(': ', titleOf(subject), point)).replaceAll('](', '] (');
  return { ruleId, level, message: { text }, locations: [location] };
}

function uriOf(file: string): string {
  return isAbsolute(file) ? pathToFileURL(file).href : file.split(sep).map(encodeURIComponent).join('/');
}
