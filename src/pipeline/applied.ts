// Reads and checks an object that the API server has validated. A lost field can still show in two places.
import type { Requester } from '../configuration/exemptions.js';
import { HOOK, LAST_APPLIED, RELEASE_NAME } from '../manifest/annotations.js';
import { isObject, parseJson, stringAt, type Json, type JsonObject } from '../manifest/json.js';
import { toManifest, type Document, type Manifest } from '../manifest/manifest.js';
import { formatPath } from '../manifest/path.js';
import { checkSet } from './pipeline.js';
import type { Setting } from './run.js';
import { exemptOf, findingsOf, restOf, toVerdict, type Subject, type Verdict } from './verdict.js';

export interface AppliedObject {
  subject: Subject;
  object: JsonObject;
  /** From its last-applied annotation. */
  written: Document | undefined;
  /** The object as a manifest, where it may hold more than will be stored. */
  itself: Manifest | undefined;
  /** Absent for an object that is only being looked at. */
  write?: { requester?: Requester; previous?: JsonObject; fieldManager?: string };
}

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

export async function checkApplied(applied: AppliedObject, setting: Setting): Promise<Verdict[]> {
  const { subject, object, written, itself, write } = applied;
  const annotation = (key: string): string | undefined => stringAt(object, 'metadata', 'annotations', key);
  const release = annotation(RELEASE_NAME);
  // Helm's writes were judged in its record, and a rollback must finish.
  const isHelms = write !== undefined && (release ?? annotation(HOOK)) !== undefined;
  const previous = parseJson(lastAppliedOf(write?.previous) ?? 'null');
  const update = isObject(previous) ? { previous, result: object } : undefined;
  const check = async (document: Document, type: 'annotation' | 'object'): Promise<Verdict | undefined> => {
    const byHelm = isHelms && (type === 'object' || write.fieldManager?.startsWith('helm') === true);
    const origin = { type, byHelm, previous: write?.previous, update };
    const set = {
      origin,
      documents: [document],
      namespace: subject.namespace,
      release,
      requester: write?.requester,
    };
    const [verdict] = await checkSet(set, setting);
    return verdict && document.status !== 'manifest' ? { ...verdict, subject } : verdict;
  };
  const second = itself && check(itself, 'object');
  return merge(written && (await check(written, 'annotation')), second && (await second));
}

// Both places can show one mistake, or lack one schema.
function merge(first: Verdict | undefined, second: Verdict | undefined): Verdict[] {
  if (first === undefined || second === undefined)
    return [first, second].filter((verdict) => verdict !== undefined);
  if (first.status === 'unchecked' || second.status === 'unchecked') {
    return first.status === second.status ? [first] : [first, second];
  }
  const seen = new Set(findingsOf(first).map(({ path }) => formatPath(path)));
  const findings = [
    ...findingsOf(first),
    ...findingsOf(second).filter(({ path }) => !seen.has(formatPath(path))),
  ];
  const exempt = exemptOf(first).length > 0 ? exemptOf(first) : exemptOf(second);
  const merged = toVerdict(first.subject, findings, exempt);
  return [merged.status === 'findings' ? { ...merged, rest: restOf(first) ?? restOf(second) } : merged];
}
