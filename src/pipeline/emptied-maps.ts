// Server-side apply makes a null of a map whose last fields it takes away, and a CRD then refuses the null.
import { isObject } from '../manifest/json.js';
import type { Manifest } from '../manifest/manifest.js';
import type { Path } from '../manifest/path.js';
import { merge } from '../merge/merge.js';
import { counterpart } from '../merge/structure.js';
import { operationOf, usesServerSideApply, type Origin } from '../rules/origin.js';
import type { Kind } from '../schema/kind.js';
import { DEFAULT_KUBE_VERSION, minorOf } from '../schema/kube-versions.js';
import { TYPES } from '../schema/types.js';
import { walk } from '../schema/walk.js';
import type { Found, InspectedObject, Run } from './run.js';
import type { Meeting, Ways } from './ways.js';

const HINT = {
  type: 'advice',
  text: 'server-side apply makes a null of a map that it empties, so leave the key out',
} as const;

/** The empty maps of a custom resource that may not be null. Most manifests have none, and need no read for this. */
export function mayBecomeNull(
  manifest: Manifest | undefined,
  kind: Kind | undefined,
  origin: Origin,
): Path[] {
  if (kind?.source !== 'crd' || !usesServerSideApply(origin) || operationOf(origin) !== 'upgrade') return [];
  const root = manifest && kind.schemaOf(manifest.type.version);
  const paths: Path[] = [];
  if (manifest === undefined || root === undefined) return paths;
  walk(manifest.object, root, {
    undeclared: () => undefined,
    value: (path, value, schema) => {
      const isStrict = schema.types === TYPES.object && !schema.nullable && schema.default === undefined;
      const isOwn = path[0] !== 'metadata' && path[0] !== 'status';
      if (isStrict && isOwn && isObject(value) && Object.keys(value).length === 0) paths.push([...path]);
    },
  });
  return paths;
}

export function emptiedMaps(
  { manifest, kind, kubeVersion }: InspectedObject,
  meeting: Meeting,
  ways: Ways,
  run: Run,
): Found[] {
  const rule = run.policy.rules.find(({ id }) => id === 'wrong-type');
  const paths = mayBecomeNull(manifest, kind, run.set.origin);
  if (rule === undefined || paths.length === 0 || ways.previous === undefined) return [];
  const merged = [ways.likely, ...ways.others.map(({ method }) => method)].map(
    (method) => merge({ ...meeting, method }).object,
  );
  const fault = { type: 'mistyped', expected: TYPES.object, found: null } as const;
  // A later server may have mended this.
  const fate = minorOf(kubeVersion) <= minorOf(DEFAULT_KUBE_VERSION) ? 'refused' : 'tolerated';
  return paths
    .filter((path) =>
      merged.every((object) => counterpart(meeting.written, object, meeting.schema, path) === null),
    )
    .map((path) => ({ rule, path, fault, fate, isOfUpdate: true, hint: () => HINT }));
}
