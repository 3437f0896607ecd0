import type { Api } from '../client/api.js';
import { collectionPath } from '../client/discovery.js';
import { arrayAt, stringAt } from '../manifest/json.js';

const WEBHOOKS = '/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations';
const FILE = 'fieldgate.yaml';

export interface InstalledConfiguration {
  /** `namespace/name` */
  configMap: string;
  text: string;
}

/**
 * The configuration of each installation. The chart names its ConfigMap like its Service.
 * Anyone can label a ConfigMap, so the search starts from the webhook configuration, which few may write.
 */
export async function installedConfigurations(api: Api): Promise<InstalledConfiguration[]> {
  const list = await api.call(WEBHOOKS, { query: { labelSelector: 'app.kubernetes.io/name=fieldgate' } });
  const found: InstalledConfiguration[] = [];
  for (const item of arrayAt(list, 'items')) {
    const [entry] = arrayAt(item, 'webhooks');
    const namespace = stringAt(entry, 'clientConfig', 'service', 'namespace');
    const name = stringAt(entry, 'clientConfig', 'service', 'name');
    if (namespace === undefined || name === undefined) continue;
    const configMaps = collectionPath({ group: '', version: 'v1', plural: 'configmaps' }, namespace);
    const configMap = await api.call(`${configMaps}/${encodeURIComponent(name)}`);
    found.push({ configMap: `${namespace}/${name}`, text: stringAt(configMap, 'data', FILE) ?? '' });
  }
  return found;
}
