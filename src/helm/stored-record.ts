import { stringAt, type Json } from '../manifest/json.js';

export const RECORD_TYPE = 'helm.sh/release.v1';

/** The message names the cause and quotes nothing from the record. */
export class RecordError extends Error {}

/** A release record as one of Helm's drivers keeps it. */
export interface StoredRecord {
  driver: 'Secret' | 'ConfigMap';
  /** `data.release`, still encoded. */
  data: string;
  /** From the label, which can be read without unpacking the record. */
  status: string | undefined;
}

export function storedRecordOf(kind: string, object: Json): StoredRecord | undefined {
  if (kind !== 'Secret' && kind !== 'ConfigMap') return undefined;
  const data = stringAt(object, 'data', 'release') ?? '';
  const isRecord =
    kind === 'Secret'
      ? stringAt(object, 'type') === RECORD_TYPE
      : data !== '' && stringAt(object, 'metadata', 'labels', 'owner') === 'helm';
  if (!isRecord) return undefined;
  return { driver: kind, data, status: stringAt(object, 'metadata', 'labels', 'status') };
}

export function isPending(status: string): boolean {
  return status === 'pending-install' || status === 'pending-upgrade';
}
