import type { Requester } from '../check/exemptions.js';
import type { Subject, Unchecked } from '../check/verdict.js';
import { isPending, storedRecordOf, type StoredRecord } from '../helm/stored-record.js';
import { stringAt, valueAt, type JsonObject } from '../manifest/json.js';
import { nameOf } from '../report/phrases.js';
import { decide, type Decision, type Origin } from './decision.js';
import type { ModeSource } from './gate.js';
import type { AdmissionRequest } from './review.js';

/** The part of a request that a record's review needs, as plain data. */
export interface RecordReview {
  record: StoredRecord;
  /** The Secret or ConfigMap. */
  subject: Subject;
  requester: Requester | undefined;
}

export type Route =
  { to: 'record'; review: RecordReview } | { to: 'object'; object: JsonObject } | { to: 'pass' };

/** Says which origins a request has, if it is one that may be denied at all. */
export function route(request: AdmissionRequest): Route {
  const { operation, object, kind } = request;
  const isWrite = operation === 'CREATE' || operation === 'UPDATE';
  if (!isWrite || !object || request.subResource) return { to: 'pass' };
  if (valueAt(object, 'metadata', 'deletionTimestamp')) return { to: 'pass' };
  const isCreate = operation === 'CREATE';
  if (isCreate && stringAt(object, 'metadata', 'labels', 'velero.io/restore-name')) return { to: 'pass' };

  const record = kind.group === '' ? storedRecordOf(kind.kind, object) : undefined;
  if (record === undefined) return { to: 'object', object };
  if (!isCreate || (record.status !== undefined && !isPending(record.status))) return { to: 'pass' };
  return {
    to: 'record',
    review: { record, subject: subjectOfRequest(request), requester: request.userInfo },
  };
}

export function subjectOfRequest({ kind, name, namespace, object }: AdmissionRequest): Subject {
  return {
    kind: kind.kind,
    name: name || stringAt(object, 'metadata', 'name'),
    namespace: namespace || undefined,
  };
}

/** The decision on a request whose content was never seen. */
export async function decideUnread(origin: Origin, verdict: Unchecked, modes: ModeSource): Promise<Decision> {
  const { namespace } = verdict.subject;
  const mode = await modes.lookup(namespace);
  return decide({ origin, title: nameOf(verdict.subject), namespace, mode }, [verdict], modes);
}
