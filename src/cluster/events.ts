import { LRUCache } from 'lru-cache';
import type { Decision } from '../admission/decision.js';
import { subjectOfRequest, type AdmissionRequest } from '../admission/review.js';
import { stringAt } from '../manifest/json.js';
import { apiVersionOf } from '../manifest/manifest.js';
import { shorten } from '../manifest/path.js';
import { isNamespaceName } from './namespace-modes.js';
import { tokenBucket, type TokenBucket } from '../client/token-bucket.js';
import { reasonOf, type Connection } from '../client/watch.js';

export type EventResult = 'sent' | 'limited' | 'failed';

const MAX_MESSAGE_LENGTH = 1024;
const REPEAT_AFTER_MS = 60_000;

/** Records a denied or audited request where its owner will look. Never delays the review. */
export function eventRecorder(
  { api, log }: Connection,
  onResult: (result: EventResult) => void,
): (request: AdmissionRequest, decision: Decision) => void {
  const recent = new LRUCache<string, true>({ max: 1000, ttl: REPEAT_AFTER_MS });
  const byNamespace = new LRUCache<string, TokenBucket>({
    max: 1000,
    memoMethod: () => tokenBucket(0.2, 20),
  });
  const overall = tokenBucket(5, 100);

  return (request, { outcome, message = '', firstError }) => {
    const { kind, name, namespace } = subjectOfRequest(request);
    // Any pod can call the webhook, so an Event goes to no namespace but the request's own.
    if (request.dryRun || !isNamespaceName(namespace)) return;
    // `kubectl get events` shows only the first line.
    const named = firstError === undefined ? message : message.replace(/$/m, () => ` (${firstError})`);
    const text = shorten(named, MAX_MESSAGE_LENGTH);
    const key = `${namespace} ${text}`;
    if (
      recent.has(key) ||
      byNamespace.memo(namespace).reserve(0) === undefined ||
      overall.reserve(0) === undefined
    ) {
      onResult('limited');
      return;
    }
    recent.set(key, true);

    const now = new Date().toISOString();
    const apiVersion = apiVersionOf(request.kind.group, request.kind.version);
    const body = {
      metadata: { generateName: 'fieldgate-' },
      involvedObject: {
        apiVersion,
        kind,
        namespace,
        name,
        uid: stringAt(request.oldObject, 'metadata', 'uid'),
      },
      type: 'Warning',
      reason: outcome === 'denied' ? 'FieldgateDenied' : 'FieldgateAudit',
      message: text,
      source: { component: 'fieldgate' },
      firstTimestamp: now,
      lastTimestamp: now,
      count: 1,
    };
    api.call(`/api/v1/namespaces/${namespace}/events`, { method: 'POST', body }).then(
      () => onResult('sent'),
      (error: unknown) => {
        onResult('failed');
        log.warn({ namespace, reason: reasonOf(error) }, 'could not record an Event');
      },
    );
  };
}
