import { Ajv } from 'ajv';
import { REVIEW_SCHEMA, type AdmissionRequest, type AdmissionReview } from '../admission/review.js';
import { parseJson } from '../manifest/json.js';

export const NOT_JSON = 'the body must be JSON, sent as application/json';

// The API server writes a built-in object's metadata first, and this last in it.
const END_OF_HEAD = Buffer.from(',"managedFields":[{"manager":');
// They close the metadata, the object, the request and the review.
const CLOSERS = '}}}}';

const utf8 = new TextDecoder();
const isReview = new Ajv({ meta: false, validateSchema: false }).compile<AdmissionReview>(REVIEW_SCHEMA);

/** Gives the request, or says why the body is no review. */
export function readRequest(body: Buffer): AdmissionRequest | string {
  const review: unknown = parseJson(utf8.decode(body));
  if (review === undefined) return NOT_JSON;
  if (isReview(review)) return review.request;
  const [error] = isReview.errors ?? [];
  return `body${error?.instancePath ?? ''} ${error?.message ?? ''}`;
}

/** A request up to its object's managed fields. What it holds is right, but any field may be missing. */
export function readHead(body: Buffer): AdmissionRequest | undefined {
  const end = body.indexOf(END_OF_HEAD);
  const review: unknown = end < 0 ? undefined : parseJson(utf8.decode(body.subarray(0, end)) + CLOSERS);
  return isReview(review) ? review.request : undefined;
}
