import { ApiError, type Api } from '../client/api.js';
import { collectionPath } from '../client/discovery.js';
import { sharedReads } from '../client/shared-reads.js';
import { isObject, stringAt, valueAt, type Json } from '../manifest/json.js';
import type { Access, Address, ClusterView } from '../pipeline/cluster-view.js';
import { UnavailableError } from '../schema/kind.js';
import { readMutators } from './mutators.js';

export function clusterView(api: Api): Required<ClusterView> {
  const share = sharedReads();
  const read = <T>(key: string, request: () => Promise<T>): Promise<T> =>
    share(key, performance.now(), request);
  return {
    mutators: () => read('mutators', () => readMutators(api)),
    namespaceLabels: async (name) => {
      const path = `/api/v1/namespaces/${encodeURIComponent(name)}`;
      const namespace = await read(path, () => api.find(path, { partial: 'PartialObjectMetadata' }));
      return namespace === undefined
        ? undefined
        : ((valueAt(namespace, 'metadata', 'labels') ?? {}) as Record<string, string>);
    },
    stored: async (address) => {
      const object = await read(pathOf(address), () => readStored(api, address));
      return isObject(object) ? object : undefined;
    },
    isAllowed: (access) => read(JSON.stringify(access), () => reviewAccess(api, access)),
  };
}

function pathOf(address: Address): string {
  return `${collectionPath(address, address.namespace)}/${encodeURIComponent(address.name)}`;
}

// The chart grants a list of built-in kinds, and the status of every kind. A person often has only the object.
async function readStored(api: Api, address: Address): Promise<Json | undefined> {
  const path = pathOf(address);
  if (!address.hasStatus) return api.find(path);
  const [first, second] = address.isCustom ? [`${path}/status`, path] : [path, `${path}/status`];
  return api.find(first).catch((error: unknown) => {
    if (error instanceof ApiError && error.status === 403) return api.find(second);
    throw error;
  });
}

async function reviewAccess(api: Api, spec: Access): Promise<boolean> {
  const body = { apiVersion: 'authorization.k8s.io/v1', kind: 'SubjectAccessReview', spec };
  const review = await api.call('/apis/authorization.k8s.io/v1/subjectaccessreviews', {
    method: 'POST',
    body,
  });
  const isAllowed = valueAt(review, 'status', 'allowed') === true;
  if (!isAllowed && stringAt(review, 'status', 'evaluationError') !== undefined)
    throw new UnavailableError('the API server could not work out the rights');
  return isAllowed;
}
