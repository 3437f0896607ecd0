// The third stage: what the rules find in one manifest, in one walk.
import { stringAt } from '../manifest/json.js';
import type { Document, Manifest } from '../manifest/manifest.js';
import { formatPath } from '../manifest/path.js';
import { isValidated, operationOf, usesServerSideApply, type Origin } from '../rules/origin.js';
import type { Report } from '../rules/problem.js';
import type { Inspection, ObjectSummary, Rule } from '../rules/rule.js';
import { CRD_TYPE } from '../schema/crd.js';
import { servedVersions, type Kind } from '../schema/kind.js';
import { newerWithApi } from '../schema/newer.js';
import { describeRemoval } from '../schema/removed-apis.js';
import { walk, type Visitor } from '../schema/walk.js';
import { isValidationFate } from '../validation/refusal.js';
import { isNeverRead } from './cluster-view.js';
import { collector, toFound } from './collect.js';
import { gapOf, TooManyErrors } from './failure.js';
import { isMutatorKind } from './mutators.js';
import { isRbac } from './rights.js';
import type { Found, Inspected, InspectedObject, Run } from './run.js';
import { hookEventsOf, turnOf } from './sequence.js';
import type { ManifestSet } from './read.js';
import type { Resolved } from './resolve.js';
import type { Subject } from './verdict.js';

export function toInspected(subject: Subject): Inspected {
  return { subject, object: undefined, found: [], gap: undefined, omitted: 0, passedOver: [] };
}

export function inspect(resolved: Omit<Resolved, 'index'>, run: Run): Inspected {
  const { document, installedKind, gap } = resolved;
  const item = toInspected(subjectOf(document, run.set));
  item.gap = gap;
  if (document.status !== 'manifest') return item;
  const object = (item.object = toObject(document, resolved, run));
  if (gap === undefined) search(item, document, resolved, run);
  if (run.set.notedIn) item.found.push(...toFound(run.set.notedIn(document), run));
  if (installedKind !== undefined) addByInstalledCrd(item, inspect({ document, kind: installedKind }, run));
  if (item.found.length === 0 && item.gap === undefined && !isNeededLater(object, run))
    object.manifest = undefined;
  return item;
}

/** What validation refuses in another version of an object, such as the merged one. */
export function refusalsIn(manifest: Manifest, kind: Kind, run: Run): Found[] {
  const schema = kind.schemaOf(manifest.type.version);
  const item = { ...toInspected(subjectOf(manifest, run.set)), object: toObject(manifest, { kind }, run) };
  const rules = run.policy.rules.filter(({ onValue, afterValidation }) => onValue && !afterValidation);
  const { origin } = run.set;
  const reportOf = collector(item, { ...run, kept: { errors: 0, others: 0 } });
  try {
    if (schema !== undefined)
      runRules({ manifest, kind, schema, origin, sendsNulls: sendsNulls(manifest, origin) }, rules, reportOf);
  } catch (error) {
    if (!(error instanceof TooManyErrors)) throw error;
  }
  return item.found.filter(({ fate }) => isValidationFate(fate));
}

function toObject(
  manifest: Manifest,
  resolved: Pick<Resolved, 'kind' | 'isOwnKind' | 'defect' | 'kubeVersion'>,
  run: Run,
): InspectedObject {
  const { kind, isOwnKind = false, defect, kubeVersion } = resolved;
  const turn = turnOf(manifest, operationOf(run.set.origin));
  return { summary: summarise(manifest, kind), turn, kind, isOwnKind, defect, kubeVersion, manifest };
}

/** A sound manifest is let go, unless it bears on later writes or may be held against a stored object. */
function isNeededLater(
  { summary: { type, hookEvents }, kind }: InspectedObject,
  { set, cluster, deployer }: Run,
): boolean {
  if (deployer !== undefined || hookEvents !== undefined || isRbac(type) || isMutatorKind(type)) return true;
  if (kind?.source === 'crd') return cluster?.stored !== undefined && usesServerSideApply(set.origin);
  const isSmall = kind?.source === 'builtin' && !isNeverRead(type) && type.group !== CRD_TYPE.group;
  return isSmall && cluster?.stored !== undefined && operationOf(set.origin) === 'upgrade';
}

function sendsNulls({ place }: Manifest, origin: Origin): boolean {
  return origin.type === 'release' ? !origin.isOnlyRendered : place.template !== undefined;
}

function search(
  item: Inspected,
  manifest: Manifest,
  { kind, kubeVersion }: Omit<Resolved, 'index'>,
  run: Run,
): void {
  const { origin } = run.set;
  const { version } = manifest.type;
  const rules = isValidated(origin) ? run.policy.rulesAfterValidation : run.policy.rules;
  const reportOf = collector(item, run);
  try {
    const isServed = kind?.versions.some(({ name, served }) => served && name === version);
    const schema = isServed ? kind?.schemaOf(version) : undefined;
    if (kind !== undefined && schema !== undefined) {
      runRules(
        {
          manifest,
          kind,
          schema,
          origin,
          kubeVersion,
          isCreate: true,
          sendsNulls: sendsNulls(manifest, origin),
        },
        rules,
        reportOf,
      );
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
