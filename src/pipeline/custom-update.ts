// Judges a write of a custom resource over a stored one. A caller can bring a CRD of its own, so no rule runs on
// the merged object: that could confirm a guess at a stored value. Only its shape counts.
import { isDeepStrictEqual } from 'node:util';
import { isObject, valueAt, type Json } from '../manifest/json.js';
import type { Manifest } from '../manifest/manifest.js';
import { memoise } from '../manifest/memoise.js';
import { formatPath, routeOf, type Path } from '../manifest/path.js';
import { merge, type Method } from '../merge/merge.js';
import { ownersAt } from '../merge/owners.js';
import { counterpart } from '../merge/structure.js';
import { servedVersions, type Kind } from '../schema/kind.js';
import { childSchema, schemasAlong, type Schema } from '../schema/schema.js';
import { hasBranches } from '../validation/custom/branches.js';
import type { Doubt } from './doubt.js';
import { refusalsIn } from './inspect.js';
import type { Found, Run } from './run.js';
import type { Meeting, Ways } from './ways.js';

const anywhere = ({ fault, path }: Found): string => `${JSON.stringify(fault)} ${routeOf(path)}`;
const inPlace = ({ fault, path }: Found): string => `${JSON.stringify(fault)} ${formatPath(path)}`;

/** Gives the reason, if any, why a refusal of the manifest alone may not hold. */
export function customDoubts(
  manifest: Manifest,
  meeting: Meeting,
  ways: Ways,
  run: Run,
): (found: Found) => Doubt | undefined {
  const { kind, schema, written, stored } = meeting;
  const byCluster = new Set(refusalsIn(manifest, kind, run).map(inPlace));
  const held = Map.groupBy(refusalsIn({ ...manifest, object: stored }, kind, run), anywhere);
  const mergedBy = memoise((method: Method) => merge({ ...meeting, method }).object);
  const inOther = (other: Json, path: Path): Json | undefined => counterpart(written, other, schema, path);

  // An update lets an unchanged value through, except in metadata.
  const isHeld = (found: Found): Doubt | undefined => {
    const { path, fault } = found;
    if (path[0] === 'metadata') return undefined;
    if (!byCluster.has(inPlace(found))) {
      const isThere = inOther(stored, fault.type === 'missing' ? path.slice(0, -1) : scopeOf(found, schema));
      return isThere === undefined ? undefined : { type: 'may-be-stored' };
    }
    const value = valueAt(written, ...path);
    const isSame = (other: Found): boolean =>
      typeof value === 'object' || value === valueAt(stored, ...other.path);
    return held.get(anywhere(found))?.some(isSame) ? { type: 'stored-already' } : undefined;
  };

  // Helm sends the difference of two manifests, so a value that it no longer owns may not be sent at all.
  const isUnsent = (found: Found): boolean => {
    if (ways.likely.type !== 'patch' || run.deployer !== undefined) return false;
    const scope = scopeOf(found, schema);
    if (ways.likely.isThreeWay) return ways.previous !== undefined || inOther(stored, scope) !== undefined;
    return scope.length > 0 && ownersAt(ways.rivals, written, schema, scope).length > 0;
  };

  const isMended = (found: Found, method: Method): boolean => {
    const scope = scopeOf(found, schema);
    const merged = inOther(mergedBy(method), scope);
    if (found.fault.type === 'missing') return merged !== undefined && merged !== null;
    const [given, own] = [valueAt(written, ...scope), schemasAlong(schema, scope)[scope.length]];
    return hasMore(scope.length === 0 && isObject(merged) ? { ...merged, metadata: {} } : merged, given, own);
  };

  return (found) => {
    const doubt = isHeld(found) ?? (isUnsent(found) ? { type: 'may-be-unsent' } : undefined);
    if (doubt !== undefined || found.fate !== 'refused-unless-merged') return doubt;
    const methods = [ways.likely, ...ways.others.map(({ method }) => method)];
    return methods.some((method) => isMended(found, method)) ? { type: 'merge-may-mend' } : undefined;
  };
}

/** Whether no object that the cluster's CRD has ever let in can have this flaw, in any version. */
export function neverStoredIn(
  manifest: Manifest,
  kind: Kind | undefined,
  run: Run,
): (found: Found) => boolean {
  if (kind?.generation !== 1) return () => false;
  const byVersion = servedVersions(kind).map(
    (version) =>
      new Set(refusalsIn({ ...manifest, type: { ...manifest.type, version } }, kind, run).map(inPlace)),
  );
  return (found) => byVersion.every((refusals) => refusals.has(inPlace(found)));
}

/** The value that a flaw is about. A CEL rule or a choice between schemas may report at a field below its own. */
function scopeOf({ path, fault }: Found, root: Schema): Path {
  if (fault.type !== 'broken' && fault.type !== 'invalid') return path;
  const depth = schemasAlong(root, path).findIndex(
    ({ constraints }) =>
      constraints !== undefined &&
      (fault.type === 'invalid'
        ? hasBranches(constraints)
        : constraints.rules?.some(({ fieldPath }) => fieldPath)),
  );
  return depth < 0 ? path : path.slice(0, depth);
}

/** Whether the merged value has a field or an entry that is neither in the manifest nor a default. */
function hasMore(merged: Json | undefined, written: Json | undefined, schema: Schema | undefined): boolean {
  if (merged === undefined || merged === null) return false;
  if (written === undefined || written === null) {
    if (isDeepStrictEqual(merged, schema?.default)) return false;
    if (schema?.default === undefined || !isObject(merged)) return true;
  }
  if (typeof merged !== 'object') return false;
  return Object.keys(merged).some((key) => {
    const step = Array.isArray(merged) ? Number(key) : key;
    return hasMore(valueAt(merged, step), valueAt(written, step), schema && childSchema(schema, step));
  });
}
