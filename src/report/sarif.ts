import { isAbsolute, sep } from 'node:path';
import { pathToFileURL } from 'node:url';
import { RULES } from '../rules/all.js';
import { inert, inertJson } from './inert.js';
import { joined } from './phrases.js';
import { remarksOf, type Remark } from './remarks.js';
import { isIncomplete, titleOf, type Results } from './results.js';

const UNCHECKED = { id: 'unchecked', level: 'error', summary: 'Input that could not be checked' };

/** SARIF 2.1.0. What went unchecked is a result too, since viewers hide a tool's notifications. */
export function formatSarif(results: Results, version: string): string {
  const rules = [...RULES, UNCHECKED].map(({ id, level, summary }) => ({
    id,
    shortDescription: { text: summary },
    defaultConfiguration: { level },
  }));
  const executionSuccessful = !results.entries.some((result) => isIncomplete(result, results));
  return inertJson({
    $schema: 'https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json',
    version: '2.1.0',
    runs: [
      {
        tool: { driver: { name: 'fieldgate', version, rules } },
        invocations: [{ executionSuccessful }],
        results: remarksOf(results, false).map(toResult),
      },
    ],
  });
}

function toResult({ label, fails, subject, finding, file, line, location, point }: Remark): object {
  const { namespace, release, template, kind, name } = subject;
  // GitHub takes no result without a file, so an object of a cluster is given a path.
  const standIn = finding?.template ?? template ?? joined('/', 'cluster', namespace, release, kind, name);
  const physicalLocation = {
    artifactLocation: { uri: uriOf(file ?? standIn.replace(/^\/+/, '')) },
    region: { startLine: (file === undefined ? finding?.templateLine : line) ?? 1 },
  };
  const logicalLocations =
    file === undefined
      ? [{ fullyQualifiedName: inert(joined(': ', location, titleOf(subject))) }]
      : undefined;
  const { templateLine, valuesPath, defaultsPath } = finding ?? {};
  const message = joined(': ', titleOf(subject), finding ? undefined : 'not checked', point);
  return {
    ruleId: finding?.rule ?? UNCHECKED.id,
    level: fails ? 'error' : label === 'warning' ? label : 'note',
    // SARIF reads `[text](target)` in a plain message as a link.
    message: { text: inert(message).replaceAll('](', '] (') },
    locations: [{ physicalLocation, logicalLocations }],
    properties:
      (templateLine ?? valuesPath ?? defaultsPath) === undefined
        ? undefined
        : { templateLine, valuesPath, defaultsPath },
  };
}

function uriOf(file: string): string {
  return isAbsolute(file) ? pathToFileURL(file).href : file.split(sep).map(encodeURIComponent).join('/');
}
