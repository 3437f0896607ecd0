import { isObject, parseJson, stringAt, type Json } from '../manifest/json.js';
import { toManifest, type Document, type Manifest } from '../manifest/manifest.js';

export const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

export function lastAppliedOf(object: Json | undefined): string | undefined {
  return stringAt(object, 'metadata', 'annotations', LAST_APPLIED);
}

/** The manifest in an object's annotation, if it is that object's own. */
export function readLastApplied(
  annotation: string,
  object: Json,
  type: { group: string; kind: string },
): Document | undefined {
  const written = parseJson(annotation);
  const manifest = isObject(written) ? toManifest(written) : undefined;
  if (manifest === undefined) {
    const flaw = written === undefined ? 'is not valid JSON' : 'has no apiVersion and kind';
    return { status: 'unreadable', reason: `its last-applied annotation ${flaw}`, place: {} };
  }
  // Controllers copy annotations to their children, so the annotation may describe another object.
  return describesSameObject(manifest, object, type) ? manifest : undefined;
}

function describesSameObject(
  manifest: Manifest,
  object: Json,
  type: { group: string; kind: string },
): boolean {
  const written = stringAt(manifest.object, 'metadata', 'namespace');
  const actual = stringAt(object, 'metadata', 'namespace');
  return (
    manifest.type.kind === type.kind &&
    manifest.type.group === type.group &&
    stringAt(manifest.object, 'metadata', 'name') === stringAt(object, 'metadata', 'name') &&
    (written === undefined || actual === undefined || written === actual)
  );
}
