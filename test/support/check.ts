import { toPolicy } from '../../src/configuration/policy.js';
import { readDocuments } from '../../src/manifest/documents.js';
import { checkSet } from '../../src/pipeline/pipeline.js';
import { readFiles, readRelease } from '../../src/pipeline/read.js';
import { findingsOf } from '../../src/pipeline/verdict.js';
import { pointOf, showFinding } from '../../src/report/phrases.js';
import { bundledSchemas } from '../../src/schema/bundled.js';
import { releaseOf } from '../../tools/releases.js';
import { stream } from './samples.js';

export const builtins = bundledSchemas('1.34');

/** As files, or with an `operation` or `serverSideApply` as a release. The rest goes into the set. */
export function verdictsOn(
  documents,
  {
    configuration = {},
    schemas = builtins,
    cluster = undefined,
    operation = undefined,
    serverSideApply = false,
    ...more
  } = {},
) {
  const text = stream(...documents);
  const set =
    operation || serverSideApply
      ? readRelease(
          releaseOf(text, { apply_method: serverSideApply ? 'ssa' : 'csa' }),
          operation ?? 'install',
        )
      : readFiles(readDocuments(text, { file: 'in.yaml' }));
  return checkSet({ ...set, ...more }, { policy: toPolicy(configuration), schemas, cluster });
}

/** A line for each finding and each unchecked object. */
export const linesOf = (verdicts) =>
  verdicts.flatMap((verdict) =>
    verdict.status === 'unchecked'
      ? [`unchecked (${verdict.cause}): ${verdict.reason}`]
      : findingsOf(verdict).map((finding) => `${finding.level} ${pointOf(showFinding(finding))}`),
  );

export const check = async (documents, options?) => linesOf(await verdictsOn(documents, options));
