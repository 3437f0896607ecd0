import { appendFileSync } from 'node:fs';
import { relative } from 'node:path';
import type { Configuration } from '../configuration/policy.js';
import { causeOf } from '../manifest/files.js';
import { cureOf, waiversOf } from '../report/cure.js';
import { formatExemptions } from '../report/exemptions.js';
import { formatGithub } from '../report/github.js';
import { formatJson } from '../report/json.js';
import { formatJunit } from '../report/junit.js';
import { isIncomplete, type Results } from '../report/results.js';
import { formatSarif } from '../report/sarif.js';
import { formatStepSummary } from '../report/step-summary.js';
import { formatText } from '../report/text.js';
import type { Sources } from './load-schemas.js';
import { VERSION, type Output } from './shared-flags.js';

interface CheckOutput {
  output: Output | 'github' | 'exemptions';
  allowNetwork?: boolean;
  lacksCrdsFlag?: boolean;
}

/** Prints the results of `check`, and gives its exit status. */
export function printCheck(
  results: Results,
  { output, allowNetwork = false, lacksCrdsFlag }: CheckOutput,
  configuration: Configuration,
  { cluster, catalogued }: Sources,
): number {
  if (output === 'exemptions') {
    process.stdout.write(formatExemptions(results, configuration, new Date(), 'check'));
    printGaps(results);
  } else {
    printResults(results, output);
  }
  const cure = cureOf(results, {
    network: allowNetwork,
    customSchemas: (cluster ?? catalogued) !== undefined,
    lacksCrdsFlag,
  });
  if (output === 'github') writeStepSummary(formatStepSummary(results, cure));
  for (const advice of [cure, output === 'exemptions' ? waiversOf(results) : undefined]) {
    if (advice !== undefined) process.stderr.write(`${advice}\n`);
  }
  return exitStatusOf(results);
}

function writeStepSummary(markdown: string): void {
  const file = process.env.GITHUB_STEP_SUMMARY;
  try {
    if (file) appendFileSync(file, markdown);
  } catch (error) {
    process.stderr.write(`fieldgate: the step's summary was not written: ${causeOf(error)}\n`);
  }
}

export function printResults(results: Results, output: Output | 'github'): void {
  const colour = process.stdout.isTTY && !process.env.NO_COLOR;
  const formats = {
    text: () => formatText(results, colour),
    json: () => formatJson(results),
    sarif: () => formatSarif(results, VERSION),
    junit: () => formatJunit(results),
    github: () => formatGithub(results, (file) => relative(process.env.GITHUB_WORKSPACE ?? '.', file)),
  };
  process.stdout.write(formats[output]());
  if (output !== 'text' && output !== 'github') printGaps(results);
}

/** For when standard output goes to a file, and an exit status of 2 would otherwise have no visible cause. */
export function printGaps(results: Results): void {
  const entries = results.entries.filter((result) => isIncomplete(result, results));
  if (entries.length > 0) process.stderr.write(formatText({ ...results, entries }, false));
}

/** An incomplete run is 2 even with errors, since mending those would not make it pass. */
export function exitStatusOf(results: Results): number {
  if (results.entries.some((result) => isIncomplete(result, results))) return 2;
  return results.summary.errors > 0 ? 1 : 0;
}
