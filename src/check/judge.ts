import type { Manifest } from '../manifest/manifest.js';
import type { Inspection, Problem } from '../rules/rule.js';
import { servedVersions, type Kind } from '../schema/kind.js';
import { describeRemoval } from '../schema/removed-apis.js';
import { walk, type Visitor } from '../schema/walk.js';
import { subjectOf, type Context } from './context.js';
import { failureOf } from './failure.js';
import { weigh, type Found } from './findings.js';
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

    const found = inspect({ manifest, kind, schema, write: context }, context);
    if (found.length > 0) tolerate(found, manifest, kind, context);
    return weigh(found, subject, context, manifest.lineOf);
  } catch (error) {
    return failureOf(subject, error);
  }
}

function inspect(inspection: Inspection, { policy, validated }: Context): Found[] {
  const found: Found[] = [];
  const rules = (validated ? policy.rulesAfterValidation : policy.rules).map((rule) => ({
    rule,
    report: (problem: Problem) => found.push([rule, problem]),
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
  return found;
}

// Only what is certain to be lost or refused may deny.
function tolerate(found: readonly Found[], manifest: Manifest, kind: Kind, context: Context): void {
  const { warnOnly, operation } = context;
  const isUncertain = warnOnly === true || kind.source === 'aggregated' || isIdleHook(manifest, operation);
  const mayRatchet = operation === 'upgrade' && kind.source === 'crd';
  for (const [rule, problem] of found) {
    if (isUncertain || problem.path[0] === 'status' || (mayRatchet && rule.ratchets))
      problem.tolerated = true;
  }
}

function whyNoSchema({ apiVersion, type }: Manifest, kind: Kind | undefined): string {
  const removal = describeRemoval(apiVersion, type.kind);
  if (removal !== undefined) return removal;
  if (kind === undefined) return `no schema for this kind in ${apiVersion}`;
  return `${apiVersion} is not served; this kind has ${servedVersions(kind).join(', ') || 'no served version'}`;
}
