import type { JsonObject } from '../manifest/json.js';
import type { TypeName } from '../manifest/manifest.js';

/** A mutating webhook or admission policy, as plain data. Snapshots store it. */
export interface Mutator {
  /** Of the MutatingWebhookConfiguration or the MutatingAdmissionPolicy. */
  configuration: string;
  /** Of the webhook. */
  name?: string;
  /** Older snapshots have no operations and no selectors, and then any write matches. */
  rules: { apiGroups: string[]; resources: string[]; operations?: string[] }[];
  namespaceSelector?: JsonObject;
  objectSelector?: JsonObject;
}

export interface Address extends TypeName {
  plural: string;
  /** Absent for a cluster-scoped object. */
  namespace: string | undefined;
  name: string;
  isCustom: boolean;
  /** This version declares the status subresource. Without it, an object that exists gives 404 there too. */
  hasStatus: boolean;
}

/** The question of a SubjectAccessReview. */
export interface Access {
  user?: string;
  groups?: string[];
  uid?: string;
  extra?: Record<string, string[]>;
  resourceAttributes: { verb: string; group: string; resource: string; namespace?: string; name?: string };
}

/**
 * What `confirm` may ask besides schemas. It asks all its questions at once, and leaves their pace to the view.
 * Each takes plain data, gives an answer that is no older than the review, and may throw an UnavailableError.
 */
export interface ClusterView {
  mutators: () => Promise<Mutator[]>;
  /** Gives nothing if there is no such namespace. */
  namespaceLabels?: (name: string) => Promise<Record<string, string> | undefined>;
  /** Gives nothing if there is no such object. */
  stored?: (address: Address) => Promise<JsonObject | undefined>;
  /** Throws where the server could not tell. */
  isAllowed?: (access: Access) => Promise<boolean>;
}

/** Their content is secret or may be, so they are not read whatever the rights are. */
export function isNeverRead({ group, kind }: { group: string; kind: string }): boolean {
  return group === '' && (kind === 'Secret' || kind === 'ConfigMap');
}
