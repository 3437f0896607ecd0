import { HOOK_ANNOTATION } from '../check/hooks.js';
import { stringAt, type JsonObject } from '../manifest/json.js';
import { toManifest, type Document } from '../manifest/manifest.js';
import { nameOf } from '../report/phrases.js';
import { checkObject, helmReleaseOf } from './check-object.js';
import { decide, type Decision } from './decision.js';
import type { Gate } from './gate.js';
import { lastAppliedOf, readLastApplied } from './last-applied.js';
import type { AdmissionRequest } from './review.js';
import { subjectOfRequest } from './route.js';

/** The second and third origins: the last-applied annotation, and the object itself. */
export async function reviewObject(
  request: AdmissionRequest,
  object: JsonObject,
  gate: Gate,
): Promise<Decision> {
  const { policy, schemas, modes } = gate;
  const subject = subjectOfRequest(request);
  const { namespace } = subject;
  const written = writtenManifest(request, object);
  const origin = written === undefined ? 'object' : 'annotation';
  const mode = await modes.lookup(namespace);
  // A built-in object has been through its Go type, so it holds nothing more to lose.
  const isBuiltin = (await schemas.lookup(request.kind))?.source === 'builtin';
  const itself = isBuiltin ? undefined : toManifest(object);
  if (mode === 'off' || (written ?? itself) === undefined) return { origin, mode, outcome: 'skipped' };

  // Helm's writes were judged in its record, and a rollback must finish.
  const isHelms =
    (helmReleaseOf(object) ?? stringAt(object, 'metadata', 'annotations', HOOK_ANNOTATION)) !== undefined;
  const helmWrites = isHelms && stringAt(request.options, 'fieldManager')?.startsWith('helm') === true;
  const verdicts = await checkObject(
    { subject, object, written, itself, warnOnly: { written: helmWrites, itself: isHelms } },
    schemas,
    { policy, requester: request.userInfo, previous: request.oldObject ?? undefined },
  );
  return decide({ origin, title: nameOf(subject), namespace, mode }, verdicts, modes);
}

function writtenManifest({ kind, oldObject }: AdmissionRequest, object: JsonObject): Document | undefined {
  const annotation = lastAppliedOf(object);
  // Server-side apply and other writers leave a stale annotation as it was.
  if (annotation === undefined || annotation === lastAppliedOf(oldObject)) return undefined;
  return readLastApplied(annotation, object, kind);
}
