import { randomUUID } from 'node:crypto';
import { stringAt, valueAt, type Json, type JsonObject } from '../manifest/json.js';
import { advance, fromFiles, toFiles, type Authorities } from '../tls/authorities.js';
import { createAuthority } from '../tls/certificates.js';
import { watchNamed, type Connection, type Watch } from '../client/watch.js';

const ROTATE_ANNOTATION = 'fieldgate/rotate';

/** The Secret through which replicas agree on their CAs. There is no leader: of two writes, one conflicts. */
export class CaSecret {
  readonly watch: Watch<JsonObject>;
  readonly #connection: Connection;
  readonly #name: string;
  readonly #path: string;
  #known: Authorities | undefined;
  #labels: Json | undefined;

  constructor(connection: Connection, namespace: string, name: string, onChange: () => void) {
    const secrets = `/api/v1/namespaces/${namespace}/secrets`;
    this.#connection = connection;
    this.#name = name;
    this.#path = `${secrets}/${name}`;
    this.watch = watchNamed(connection, secrets, name, onChange);
  }

  /** Fills, repairs or rotates the Secret, and gives what it then holds. */
  async reconcile(publishedForMs: (authorities: Authorities) => number): Promise<Authorities> {
    const secret = this.watch.items.get(this.#name);
    const stored = fromFiles((file) => {
      const data = stringAt(secret, 'data', file);
      return data && Buffer.from(data, 'base64').toString();
    });
    const rotationRequested = valueAt(secret, 'metadata', 'annotations', ROTATE_ANNOTATION) !== undefined;
    const situation = stored && {
      now: Date.now(),
      rotationRequested,
      publishedForMs: publishedForMs(stored),
    };
    // A wiped Secret gets back the CAs that are in use, so that no certificate has to change.
    const wanted =
      stored && situation
        ? ((await advance(stored, situation)) ?? stored)
        : (this.#known ?? { current: await createAuthority() });
    this.#labels = valueAt(secret, 'metadata', 'labels') ?? this.#labels;
    if (wanted !== stored) {
      await this.#write(secret, wanted);
      this.#connection.log.info({ rotating: wanted.next !== undefined }, 'wrote the CA Secret');
    }
    this.#known = wanted;
    return wanted;
  }

  async #write(secret: JsonObject | undefined, authorities: Authorities): Promise<void> {
    const files = Object.entries(toFiles(authorities));
    const data = Object.fromEntries(
      files.map(([file, pem]) => [file, pem && Buffer.from(pem).toString('base64')]),
    );
    const { api } = this.#connection;
    if (secret === undefined) {
      // RBAC can limit a create to one name only if it is an apply. Under two managers, two CAs conflict.
      const body = {
        apiVersion: 'v1',
        kind: 'Secret',
        metadata: { name: this.#name, labels: this.#labels },
        data,
      };
      const query = { fieldManager: `fieldgate-${randomUUID()}` };
      await api.call(this.#path, {
        method: 'PATCH',
        contentType: 'application/apply-patch+yaml',
        query,
        body,
      });
      return;
    }
    const resourceVersion = stringAt(secret, 'metadata', 'resourceVersion');
    const body = {
      metadata: { resourceVersion, annotations: { [ROTATE_ANNOTATION]: null } },
      data: Object.fromEntries(Object.entries(data).map(([file, value]) => [file, value ?? null])),
    };
    await api.call(this.#path, { method: 'PATCH', contentType: 'application/merge-patch+json', body });
  }
}
