import type { Requester } from '../configuration/exemptions.js';
import { isPending, storedRecordOf, type StoredRecord } from '../helm/stored-record.js';
import { arrayAt, stringAt, valueAt, type JsonObject } from '../manifest/json.js';
import type { Document, TypeName } from '../manifest/manifest.js';
import { lastAppliedOf, readLastApplied, type AppliedObject } from '../pipeline/applied.js';
import type { Subject } from '../pipeline/verdict.js';
import { subjectOfRequest, type AdmissionRequest } from './review.js';

/** What is known of a write before it is read. */
export interface RoutedWrite {
  origin: 'release' | 'annotation' | 'object';
  /** For a release, its Secret or ConfigMap. */
  subject: Subject;
  /** The program that writes a release record, by the name of its field manager. */
  client?: string;
}

export interface RecordWrite extends RoutedWrite {
  origin: 'release';
  record: StoredRecord;
  requester: Requester | undefined;
}

export interface ObjectWrite extends RoutedWrite, Omit<AppliedObject, 'itself'> {
  origin: 'annotation' | 'object';
  type: TypeName;
}

/** Says which origin a request has. Gives nothing for one that is never denied. */
export function route(request: AdmissionRequest): RecordWrite | ObjectWrite | undefined {
  const { operation, object, kind: type, userInfo: requester } = request;
  const isWrite = operation === 'CREATE' || operation === 'UPDATE';
  if (!isWrite || !object || request.subResource) return undefined;
  if (valueAt(object, 'metadata', 'deletionTimestamp')) return undefined;

  const subject = subjectOfRequest(request);
  const record = type.group === '' ? storedRecordOf(type.kind, object) : undefined;
  if (record !== undefined) {
    // Helm copies a record's labels to the next one, so Velero's say nothing here.
    const isNew = operation === 'CREATE' && (record.status === undefined || isPending(record.status));
    const client = stringAt(arrayAt(object, 'metadata', 'managedFields')[0], 'manager');
    return isNew ? { origin: 'release', subject, record, requester, client } : undefined;
  }
  if (isRestore(request)) return undefined;
  const written = writtenManifest(request, object);
  const write = {
    requester,
    previous: request.oldObject ?? undefined,
    fieldManager: stringAt(request.options, 'fieldManager'),
  };
  return { origin: written === undefined ? 'object' : 'annotation', subject, type, object, written, write };
}

// Velero puts the name of the restore on each object that it creates or updates. The label stays afterwards.
function isRestore({ object, oldObject }: AdmissionRequest): boolean {
  const [now, before] = [object, oldObject].map((state) =>
    stringAt(state, 'metadata', 'labels', 'velero.io/restore-name'),
  );
  return now !== undefined && now !== before;
}

function writtenManifest({ kind, oldObject }: AdmissionRequest, object: JsonObject): Document | undefined {
  const annotation = lastAppliedOf(object);
  // Server-side apply and other writers leave a stale annotation as it was.
  if (annotation === undefined || annotation === lastAppliedOf(oldObject)) return undefined;
  return readLastApplied(annotation, object, kind);
}
