// The third stage: what the rules find in one manifest, in one walk.
import { stringAt } from '../manifest/json.js';
import type { Document, Manifest } from '../manifest/manifest.js';
import { formatPath } from '../manifest/path.js';
import { isValidated, operationOf } from '../rules/origin.js';
import type { Report } from '../rules/problem.js';
import type { Inspection, ObjectSummary, Rule } from '../rules/rule.js';
import { servedVersions, type Kind } from '../schema/kind.js';
import { newerWithApi } from '../schema/newer.js';
import { describeRemoval } from '../schema/removed-apis.js';
import { walk, type Visitor } from '../schema/walk.js';
import { collectNoted, collector } from './collect.js';
import { gapOf } from './failure.js';
import { hookEventsOf, isClusterRbac } from './hooks.js';
import type { Found, Inspected, Run } from './run.js';
import type { ManifestSet } from './read.js';
import type { Resolved } from './resolve.js';
import type { Subject } from './verdict.js';

export function inspect(resolved: Omit<Resolved, 'index'>, run: Run): Inspected {
  const { document, kind, installedKind, isOwnKind, defect, gap } = resolved;
  const item: Inspected = { subject: subjectOf(document, run.set), kind, isOwnKind, defect, gap, found: [] };
  if (document.status !== 'manifest') return item;
  item.summary = summarise(document, kind);
  item.manifest = document;
  if (gap === undefined) search(item, document, run);
  collectNoted(run.set.notedIn?.(document) ?? [], item, run);
  if (installedKind !== undefined) addByInstalledCrd(item, inspect({ document, kind: installedKind }, run));
  const isNeededLater =
    item.found.length > 0 ||
    item.gap !== undefined ||
    isClusterRbac(document) ||
    comparersOf(document, run).length > 0;
  if (!isNeededLater) item.manifest = undefined;
  return item;
}

/** The rules that hold this manifest against the stored object. */
export function comparersOf(manifest: Manifest, { set: { origin }, policy, cluster }: Run): Rule[] {
  // A release that is deployed already changes nothing, and a hook is never updated.
  const isDeployed = origin.type === 'release' && origin.release.info.status === 'deployed';
  if (
    cluster?.stored === undefined ||
    operationOf(origin) !== 'upgrade' ||
    isDeployed ||
    hookEventsOf(manifest)
  )
    return [];
  return policy.rules.filter((rule) => rule.compares?.(manifest.type));
}

function search(item: Inspected, manifest: Manifest, run: Run): void {
  const { kind } = item;
  const { origin } = run.set;
  const { version } = manifest.type;
  const rules = isValidated(origin) ? run.policy.rulesAfterValidation : run.policy.rules;
  const reportOf = collector(item, run);
  try {
    const isServed = kind?.versions.some(({ name, served }) => served && name === version);
    const schema = isServed ? kind?.schemaOf(version) : undefined;
    if (kind !== undefined && schema !== undefined) {
      runRules({ manifest, kind, schema, origin, isCreate: true }, rules, reportOf);
      return;
    }
    item.gap = { cause: 'no-schema', reason: whyNoSchema(manifest, kind) };
    if (kind?.source === 'crd') return;
    const isNewer = kind !== undefined && newerWithApi(kind, version) !== undefined;
    for (const rule of rules)
      rule.onUnknownKind?.(reportOf(rule), { manifest, origin, builtinKinds: run.builtinKinds, isNewer });
    // The warning says that it was not checked.
    if (isNewer && item.found.length > 0) item.gap = undefined;
  } catch (error) {
    item.gap = gapOf(error);
  }
}

function addByInstalledCrd(item: Inspected, { found }: Inspected): void {
  const keyOf = ({ rule, path }: Found): string => `${rule.id} ${formatPath(path)}`;
  const known = new Set(item.found.map(keyOf));
  for (const other of found) {
    if (!known.has(keyOf(other)))
      item.found.push({ ...other, byInstalledCrd: true, hint: () => ({ type: 'apply-crds' }) });
  }
}

function runRules(inspection: Inspection, active: readonly Rule[], reportOf: (rule: Rule) => Report): void {
  const rules = active.map((rule) => ({ rule, report: reportOf(rule) }));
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

function summarise(manifest: Manifest, kind: Kind | undefined): ObjectSummary {
  const { type, place, object } = manifest;
  return {
    type,
    place,
    name: stringAt(object.metadata, 'name'),
    namespace: stringAt(object.metadata, 'namespace'),
    isNamespaced: kind?.namespaced,
    hookEvents: hookEventsOf(manifest),
  };
}

function subjectOf(document: Document, { namespace, release, chart }: ManifestSet): Subject {
  const { file, line, template } = document.place;
  const manifest = document.status === 'manifest' ? document : undefined;
  const metadata = manifest?.object.metadata;
  return {
    apiVersion: manifest?.apiVersion,
    kind: manifest?.type.kind,
    namespace: stringAt(metadata, 'namespace') ?? namespace,
    name: stringAt(metadata, 'name') ?? stringAt(metadata, 'generateName'),
    release,
    // In the output of `helm template`, only the path of a template tells the chart.
    chart: chart ?? template?.split('/', 1)[0],
    file,
    line,
    template,
  };
}

function whyNoSchema({ apiVersion, type }: Manifest, kind: Kind | undefined): string {
  const removal = describeRemoval(apiVersion, type.kind);
  if (removal !== undefined) return removal;
  if (!kind?.versions.length) return `no schema for this kind in ${apiVersion}`;
  return `${apiVersion} is not served; this kind has ${servedVersions(kind).join(', ') || 'no served version'}`;
}
