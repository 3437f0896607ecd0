import type { Manifest } from '../manifest/manifest.js';
import type { Inspection, Problem, Rule } from '../rules/rule.js';
import { servedVersions, type Kind } from '../schema/kind.js';
import { describeRemoval } from '../schema/removed-apis.js';
import { walk, type Visitor } from '../schema/walk.js';
import { subjectOf, type Context } from './context.js';
import { failureOf } from './failure.js';
import { collectFindings, type Collect } from './findings.js';
import { isIdleHook } from './hooks.js';
import { unchecked, type Verdict } from './verdict.js';

/** The verdict on one manifest against one state of its kind. */
export function judge(manifest: Manifest, kind: Kind | undefined, context: Context): Verdict {
  const subject = subjectOf(manifest, context);
  const { version } = manifest.type;
  try {
    const isServed = kind?.versions.some(({ name, served }) => served && name === version);
    const schema = isServed ? kind?.schemaOf(version) : undefined;
    if (kind === undefined || schema === undefined)
      return unchecked(subject, 'no-schema', whyNoSchema(manifest, kind));

    return collectFindings(subject, context, manifest.lineOf, (collect) =>
      inspect({ manifest, kind, schema, write: context }, context, collect),
    );
  } catch (error) {
    return failureOf(subject, error);
  }
}

function inspect(inspection: Inspection, context: Context, collect: Collect): void {
  const { policy, validated } = context;
  const rules = (validated ? policy.rulesAfterValidation : policy.rules).map((rule) => ({
    rule,
    report: (problem: Problem) =>
      collect(
        rule,
        isUncertain(rule, problem, inspection, context) ? { ...problem, tolerated: true } : problem,
      ),
  }));
  const valueRules = rules.filter(({ rule }) => rule.onValue !== undefined);
  const visitor: Visitor = {
    undeclared: (path, value) => {
      for (const { rule, report } of rules) rule.onUndeclared?.(report, inspection, path, value);
    },
    mismatch: (path, value, schema) => {
      for (const { rule, report } of rules) rule.onMismatch?.(report, inspection, path, value, schema);
    },
    value:
      valueRules.length === 0
        ? undefined
        : (path, value, schema) => {
            for (const { rule, report } of valueRules)
              rule.onValue?.(report, inspection, path, value, schema);
          },
  };
  walk(inspection.manifest.object, inspection.schema, visitor);
  for (const { rule, report } of rules) rule.onManifest?.(report, inspection);
}

// Only what is certain to be lost or refused may deny.
function isUncertain(
  { ratchets }: Rule,
  { path }: Problem,
  { manifest, kind }: Inspection,
  { warnOnly, operation }: Context,
): boolean {
  return (
    warnOnly === true ||
    path[0] === 'status' ||
    kind.source === 'aggregated' ||
    (ratchets === true && operation === 'upgrade' && kind.source === 'crd') ||
    isIdleHook(manifest, operation)
  );
}

function whyNoSchema({ apiVersion, type }: Manifest, kind: Kind | undefined): string {
  const removal = describeRemoval(apiVersion, type.kind);
  if (removal !== undefined) return removal;
  if (kind === undefined) return `no schema for this kind in ${apiVersion}`;
  return `${apiVersion} is not served; this kind has ${servedVersions(kind).join(', ') || 'no served version'}`;
}
