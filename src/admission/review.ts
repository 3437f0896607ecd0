import { Ajv } from 'ajv';
import type { Requester } from '../configuration/exemptions.js';
import { parseJson, stringAt, type JsonObject } from '../manifest/json.js';
import type { TypeName } from '../manifest/manifest.js';
import type { Subject } from '../pipeline/verdict.js';

export interface AdmissionRequest {
  uid: string;
  kind: TypeName;
  operation: 'CREATE' | 'UPDATE' | 'DELETE' | 'CONNECT';
  subResource?: string;
  name?: string;
  namespace?: string;
  userInfo?: Requester;
  object?: JsonObject | null;
  oldObject?: JsonObject | null;
  options?: JsonObject | null;
  dryRun?: boolean;
}

interface AdmissionReview {
  request: AdmissionRequest;
}

const ENVELOPE = { apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview' };

const text = { type: 'string' };
const texts = { type: 'array', items: text };
const anyObject = { type: 'object', nullable: true };

const REVIEW_SCHEMA = {
  type: 'object',
  required: ['apiVersion', 'kind', 'request'],
  properties: {
    apiVersion: { const: ENVELOPE.apiVersion },
    kind: { const: ENVELOPE.kind },
    request: {
      type: 'object',
      required: ['uid', 'kind', 'operation'],
      properties: {
        uid: text,
        kind: {
          type: 'object',
          required: ['group', 'version', 'kind'],
          properties: { group: text, version: text, kind: text },
        },
        operation: { enum: ['CREATE', 'UPDATE', 'DELETE', 'CONNECT'] },
        subResource: text,
        name: text,
        namespace: text,
        userInfo: {
          type: 'object',
          properties: {
            username: text,
            uid: text,
            groups: texts,
            extra: { type: 'object', additionalProperties: { ...texts, nullable: true } },
          },
        },
        object: anyObject,
        oldObject: anyObject,
        options: anyObject,
        dryRun: { type: 'boolean' },
      },
    },
  },
};

export const NOT_JSON = 'the body must be JSON, sent as application/json';

const utf8 = new TextDecoder();
const isReview = new Ajv({ meta: false, validateSchema: false }).compile<AdmissionReview>(REVIEW_SCHEMA);

/** Gives the request, or says why the body is no review. */
export function readRequest(body: Uint8Array): AdmissionRequest | string {
  const review: unknown = parseJson(utf8.decode(body));
  if (review === undefined) return NOT_JSON;
  if (isReview(review)) return review.request;
  const [error] = isReview.errors ?? [];
  return `body${error?.instancePath ?? ''} ${error?.message ?? ''}`;
}

export function subjectOfRequest({ kind, name, namespace, object }: AdmissionRequest): Subject {
  return {
    kind: kind.kind,
    name: name || stringAt(object, 'metadata', 'name'),
    namespace: namespace || undefined,
  };
}

/** All of a request that the log and an Event need. */
export function withoutObjects(request: AdmissionRequest): AdmissionRequest {
  const { uid, kind, operation, namespace, userInfo, dryRun } = request;
  const oldObject = { metadata: { uid: stringAt(request.oldObject, 'metadata', 'uid') } };
  return {
    uid,
    kind,
    operation,
    namespace,
    userInfo,
    dryRun,
    name: subjectOfRequest(request).name,
    oldObject,
  };
}

export function toResponse(
  uid: string,
  denial: string | undefined,
  warnings: readonly string[] = [],
): object {
  const response = {
    uid,
    allowed: denial === undefined,
    // Never 409 or 422: on those a forced apply deletes the live object.
    status: denial === undefined ? undefined : { code: 403, reason: 'Forbidden', message: denial },
    warnings: warnings.length === 0 ? undefined : warnings,
  };
  return { apiVersion: ENVELOPE.apiVersion, kind: ENVELOPE.kind, response };
}
