import { arrayAt, stringAt, stringsAt, valueAt } from '../manifest/json.js';
import type { TypeName } from '../manifest/manifest.js';
import type { Api } from './api.js';

export interface Resource extends TypeName {
  plural: string;
  namespaced: boolean;
  verbs: string[];
}

/** The versions of each API group but the core one, the preferred version first. */
export async function discoverGroups(api: Api): Promise<Map<string, string[]>> {
  const groups = arrayAt(await api.call('/apis'), 'groups');
  return new Map(
    groups.map((group) => [
      stringAt(group, 'name') ?? '',
      arrayAt(group, 'versions').map((version) => stringAt(version, 'version') ?? ''),
    ]),
  );
}

export async function discoverResources(api: Api, group: string, version: string): Promise<Resource[]> {
  return arrayAt(await api.find(versionPath(group, version)), 'resources')
    .map((resource) => ({
      group,
      version,
      kind: stringAt(resource, 'kind') ?? '',
      plural: stringAt(resource, 'name') ?? '',
      namespaced: valueAt(resource, 'namespaced') === true,
      verbs: stringsAt(resource, 'verbs'),
    }))
    .filter(({ plural }) => !plural.includes('/'));
}

function versionPath(group: string, version: string): string {
  return group === '' ? `/api/${version}` : `/apis/${group}/${version}`;
}

export function collectionPath(
  { group, version, plural }: Pick<Resource, 'group' | 'version' | 'plural'>,
  namespace?: string,
): string {
  const scope = namespace === undefined ? '' : `/namespaces/${encodeURIComponent(namespace)}`;
  return `${versionPath(group, version)}${scope}/${plural}`;
}
