import { checkDocuments } from '../../src/check/check-documents.js';
import { toPolicy } from '../../src/check/policy.js';
import { findingsOf } from '../../src/check/verdict.js';
import { readDocuments } from '../../src/manifest/documents.js';
import { adviceOf } from '../../src/report/phrases.js';
import { bundledSchemas } from '../../src/schema/bundled.js';
import { stream } from './samples.js';

export const builtins = bundledSchemas('1.34');

export const verdictsOn = (documents, { configuration = {}, schemas = builtins, ...context } = {}) =>
  checkDocuments(readDocuments(stream(...documents), { file: 'in.yaml' }), schemas, {
    policy: toPolicy(configuration),
    operation: 'install',
    ...context,
  });

/** A line for each finding and each unchecked object. */
export const linesOf = (verdicts) =>
  verdicts.flatMap((verdict) =>
    verdict.status === 'unchecked'
      ? [`unchecked (${verdict.cause}): ${verdict.reason}`]
      : findingsOf(verdict).map((finding) => `${finding.level} ${finding.path}: ${adviceOf(finding)}`),
  );

export const check = async (documents, options?) => linesOf(await verdictsOn(documents, options));
