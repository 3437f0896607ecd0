import type { Requester } from '../configuration/exemptions.js';
import { isPending, storedRecordOf, type StoredRecord } from '../helm/stored-record.js';
import { stringAt, valueAt, type JsonObject } from '../manifest/json.js';
import type { Document, TypeName } from '../manifest/manifest.js';
import { lastAppliedOf, readLastApplied, type AppliedObject } from '../pipeline/applied.js';
import type { Subject } from '../pipeline/verdict.js';
import { subjectOfRequest, type AdmissionRequest } from './review.js';

/** The create of a release record, as plain data that can cross to a worker. */
export interface RecordWrite {
  origin: 'release';
  /** The Secret or ConfigMap. */
  subject: Subject;
  record: StoredRecord;
  requester: Requester | undefined;
}

export interface ObjectWrite extends Omit<AppliedObject, 'itself'> {
  origin: 'annotation' | 'object';
  type: TypeName;
}

/** Says which origin a request has. Gives nothing for one that is never denied. */
export function route(request: AdmissionRequest): RecordWrite | ObjectWrite | undefined {
  const { operation, object, kind: type, userInfo: requester } = request;
  const isWrite = operation === 'CREATE' || operation === 'UPDATE';
  if (!isWrite || !object || request.subResource) return undefined;
  if (valueAt(object, 'metadata', 'deletionTimestamp')) return undefined;
  const isCreate = operation === 'CREATE';
  if (isCreate && stringAt(object, 'metadata', 'labels', 'velero.io/restore-name')) return undefined;

  const subject = subjectOfRequest(request);
  const record = type.group === '' ? storedRecordOf(type.kind, object) : undefined;
  if (record !== undefined) {
    const isNew = isCreate && (record.status === undefined || isPending(record.status));
    return isNew ? { origin: 'release', subject, record, requester } : undefined;
  }
  const written = writtenManifest(request, object);
  const write = {
    requester,
    previous: request.oldObject ?? undefined,
    fieldManager: stringAt(request.options, 'fieldManager'),
  };
  return { origin: written === undefined ? 'object' : 'annotation', subject, type, object, written, write };
}

function writtenManifest({ kind, oldObject }: AdmissionRequest, object: JsonObject): Document | undefined {
  const annotation = lastAppliedOf(object);
  // Server-side apply and other writers leave a stale annotation as it was.
  if (annotation === undefined || annotation === lastAppliedOf(oldObject)) return undefined;
  return readLastApplied(annotation, object, kind);
}
