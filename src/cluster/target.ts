import { ApiError, type Api } from '../client/api.js';
import { collectionPath } from '../client/discovery.js';
import { arrayAt } from '../manifest/json.js';
import type { Target } from '../pipeline/read.js';

/** Says what `helm upgrade --install` would do with a release, by the labels of its records. */
export async function targetOf(api: Api, release: string, namespace = 'default'): Promise<Target> {
  const query = { labelSelector: `owner=helm,name=${release},status!=uninstalled`, limit: '1' };
  const hasRecord = (plural: string): Promise<boolean> =>
    api
      .call(collectionPath({ group: '', version: 'v1', plural }, namespace), {
        query,
        partial: 'PartialObjectMetadataList',
      })
      .then(
        (list) => arrayAt(list, 'items').length > 0,
        (error: unknown) => {
          // Without the right to look, an upgrade is the safer guess: it holds each object against the stored one.
          if (error instanceof ApiError && error.status === 403) return plural === 'secrets';
          throw error;
        },
      );
  const isInstalled = (await hasRecord('secrets')) || (await hasRecord('configmaps'));
  return { release, namespace, operation: isInstalled ? 'upgrade' : 'install' };
}
