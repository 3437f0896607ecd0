import { releaseDocuments } from '../helm/release-documents.js';
import type { Release } from '../helm/release.js';
import type { SchemaSource } from '../schema/kind.js';
import { chartCrds } from './chart-crds.js';
import { checkDocuments } from './check-documents.js';
import type { Context } from './context.js';
import { failureOf } from './failure.js';
import { collectFindings } from './findings.js';
import type { Verdict } from './verdict.js';

/** The verdicts on a release's objects and hooks, and one on its values if they have a finding. */
export async function checkRelease(
  release: Release,
  schemas: SchemaSource,
  given: Context,
): Promise<Verdict[]> {
  const context: Context = {
    ...given,
    namespace: release.namespace || given.namespace,
    release: release.name,
    chart: release.chart?.metadata?.name,
    serverSideApply: release.apply_method === 'ssa',
    chartKind: chartCrds(release.chart),
  };
  const verdicts = await checkDocuments(releaseDocuments(release), schemas, context);
  const values = checkValues(release, context);
  return values.status === 'clean' ? verdicts : [...verdicts, values];
}

function checkValues(release: Release, context: Context): Verdict {
  const subject = {
    namespace: context.namespace,
    release: context.release,
    chart: context.chart,
    template: 'values',
  };
  try {
    return collectFindings(subject, context, undefined, (collect) => {
      for (const rule of context.policy.rules) rule.onRelease?.((problem) => collect(rule, problem), release);
    });
  } catch (error) {
    return failureOf(subject, error);
  }
}
