import { isDeepStrictEqual } from 'node:util';
import { arrayAt, stringAt, valueAt, type JsonObject } from '../manifest/json.js';
import type { CrdCache } from '../cluster/crds.js';
import { watchNamed, type Connection, type Watch } from '../client/watch.js';

const PATH = '/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations';
const OBJECTS_ENTRY = 'objects.fieldgate.dev';

/** The fields of its own webhook configuration that fieldgate fills. What is absent is left alone. */
export interface Wanted {
  caBundle?: string;
  objectRules?: JsonObject[];
}

export class WebhookConfiguration {
  readonly watch: Watch<JsonObject>;
  readonly #connection: Connection;
  readonly #name: string;

  constructor(connection: Connection, name: string, onChange: () => void) {
    this.#connection = connection;
    this.#name = name;
    this.watch = watchNamed(connection, PATH, name, onChange);
  }

  /** A configuration that was deleted stays deleted: that is the emergency switch. */
  async reconcile({ caBundle: pem, objectRules }: Wanted): Promise<void> {
    const configuration = this.watch.items.get(this.#name);
    const caBundle = pem && Buffer.from(pem).toString('base64');
    const webhooks = arrayAt(configuration, 'webhooks').flatMap((entry) => {
      const name = stringAt(entry, 'name');
      const rules = name === OBJECTS_ENTRY ? objectRules : undefined;
      const isCurrent =
        (caBundle === undefined || valueAt(entry, 'clientConfig', 'caBundle') === caBundle) &&
        (rules === undefined || isDeepStrictEqual(arrayAt(entry, 'rules'), rules));
      return isCurrent ? [] : [{ name, clientConfig: { caBundle }, rules }];
    });
    if (webhooks.length === 0) return;
    const body = {
      metadata: { resourceVersion: stringAt(configuration, 'metadata', 'resourceVersion') },
      webhooks,
    };
    const contentType = 'application/strategic-merge-patch+json';
    await this.#connection.api.call(`${PATH}/${this.#name}`, { method: 'PATCH', contentType, body });
    this.#connection.log.info(
      { entries: webhooks.map(({ name }) => name) },
      'updated the webhook configuration',
    );
  }
}

/** Gives the rules that send fieldgate just the kinds that can lose a field after admission. */
export function objectRulesOf(crds: CrdCache): () => JsonObject[] {
  return () => {
    const plurals = new Map<string, string[]>();
    for (const { group, plural, losesFields } of crds.all()) {
      if (losesFields) plurals.getOrInsert(group, []).push(plural);
    }
    return [...plurals.keys()].sort().map((group) => ({
      apiGroups: [group],
      apiVersions: ['*'],
      operations: ['CREATE', 'UPDATE'],
      resources: plurals.get(group)?.sort(),
      scope: '*',
    }));
  };
}
