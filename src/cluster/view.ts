import { setMaxListeners } from 'node:events';
import pLimit, { type LimitFunction } from 'p-limit';
import { ApiError, type Api, type Call } from '../client/api.js';
import { collectionPath } from '../client/discovery.js';
import { sharedReads } from '../client/shared-reads.js';
import { isObject, stringAt, valueAt, type JsonObject } from '../manifest/json.js';
import { isNeverRead, type Access, type Address, type ClusterView } from '../pipeline/cluster-view.js';
import { UnavailableError } from '../schema/kind.js';
import { readMutators } from './mutators.js';

/** A view for one review, which starts now. At the signal, its questions are given up. */
export type OpenView = (namespace: string, ended: AbortSignal) => ClusterView;

type Pace = <T>(request: (call: Call) => Promise<T>) => Promise<T>;

// Requests in flight. A question waits for each limit in turn, so that a large release has only a few in its
// namespace's queue, and a busy namespace only a few in the common one.
const AT_ONCE = { review: 16, namespace: 32, all: 64 };
// The review's own end comes first, unless the connection is dead.
const SILENCE_MS = 10_000;
// Cutting a request off closes its connection, and a new one costs more than most requests do.
const GRACE_MS = 1000;

/** The views of a webhook's reviews, which share the API server fairly. */
export function reviewViews(api: Api): OpenView {
  const share = sharedReads();
  const all = pLimit(AT_ONCE.all);
  const namespaces = new Map<string, { limit: LimitFunction; reviews: number }>();
  return (name, signal) => {
    const since = performance.now();
    const review = pLimit(AT_ONCE.review);
    const namespace = namespaces.getOrInsertComputed(name, () => ({
      limit: pLimit(AT_ONCE.namespace),
      reviews: 0,
    }));
    namespace.reviews++;
    const inFlight = new AbortController();
    setMaxListeners(0, inFlight.signal);
    signal.addEventListener('abort', () => {
      if (--namespace.reviews === 0) namespaces.delete(name);
      setTimeout(() => inFlight.abort(), GRACE_MS).unref();
    });
    const unlessEnded =
      <T>(next: () => Promise<T>) =>
      (): Promise<T> =>
        signal.aborted ? Promise.reject(new UnavailableError('the review has ended')) : next();
    const pace: Pace = (request) => {
      const send = unlessEnded(() => request({ signal: inFlight.signal, silenceMs: SILENCE_MS }));
      return review(unlessEnded(() => namespace.limit(unlessEnded(() => all(send)))));
    };
    return { ...questions(api, pace), mutators: () => share('mutators', since, () => readMutators(api)) };
  };
}

/** For one run of the CLI. */
export function clusterView(api: Api): Required<ClusterView> {
  const share = sharedReads();
  const limit = pLimit(AT_ONCE.review);
  return {
    ...questions(api, (request) => limit(request, {})),
    mutators: () => share('mutators', -Infinity, () => readMutators(api)),
  };
}

function questions(api: Api, pace: Pace): Required<Omit<ClusterView, 'mutators'>> {
  return {
    namespaceLabels: (name) => pace((call) => readLabels(api, name, call)),
    stored: (address) => pace((call) => readStored(api, address, call)),
    isAllowed: (access) => pace((call) => reviewAccess(api, access, call)),
  };
}

// Names come from a manifest. In a URL, these would lead to the collection or to what is above it.
function isPathSegment(name: string): boolean {
  return !['', '.', '..'].includes(name) && !/[/%]/.test(name);
}

async function readLabels(api: Api, name: string, call: Call): Promise<Record<string, string> | undefined> {
  if (!isPathSegment(name)) return undefined;
  const path = `/api/v1/namespaces/${encodeURIComponent(name)}`;
  const namespace = await api.find(path, { ...call, partial: 'PartialObjectMetadata' });
  if (namespace === undefined) return undefined;
  return (valueAt(namespace, 'metadata', 'labels') ?? {}) as Record<string, string>;
}

// The chart grants a list of built-in kinds, and the status of every kind. A person often has only the object.
async function readStored(api: Api, address: Address, call: Call): Promise<JsonObject | undefined> {
  const { group, version, plural, namespace, name } = address;
  // A release can bring its own CRD, and with it any group, version and plural.
  const isPlain = /^[a-z0-9-]+\/[a-z0-9-]+\/([a-z0-9][a-z0-9.-]*)?$/.test(`${version}/${plural}/${group}`);
  if (isNeverRead(address) || !isPlain) throw new UnavailableError('fieldgate does not read it');
  if (!isPathSegment(name) || !isPathSegment(namespace ?? name)) return undefined;
  const path = `${collectionPath(address, namespace)}/${encodeURIComponent(name)}`;
  const [first, second] =
    address.isCustom && address.hasStatus ? [`${path}/status`, path] : [path, `${path}/status`];
  const object = await api.find(first, call).catch((error: unknown) => {
    if (address.hasStatus && error instanceof ApiError && error.status === 403) return api.find(second, call);
    throw error;
  });
  return isObject(object) ? object : undefined;
}

async function reviewAccess(api: Api, spec: Access, call: Call): Promise<boolean> {
  const body = { apiVersion: 'authorization.k8s.io/v1', kind: 'SubjectAccessReview', spec };
  const path = '/apis/authorization.k8s.io/v1/subjectaccessreviews';
  const review = await api.call(path, { ...call, method: 'POST', body });
  const isAllowed = valueAt(review, 'status', 'allowed');
  if (isAllowed === true) return true;
  if (isAllowed !== false || stringAt(review, 'status', 'evaluationError') !== undefined)
    throw new UnavailableError('the API server could not work out the rights');
  return false;
}
