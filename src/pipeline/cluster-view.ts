import type { JsonObject } from '../manifest/json.js';
import type { TypeName } from '../manifest/manifest.js';

/** A mutating webhook or admission policy, as plain data. Snapshots store it. */
export interface Mutator {
  /** Of the MutatingWebhookConfiguration or the MutatingAdmissionPolicy. */
  configuration: string;
  /** Of the webhook. */
  name?: string;
  rules: { apiGroups: string[]; resources: string[] }[];
}

export interface Address extends TypeName {
  plural: string;
  /** Absent for a cluster-scoped object. */
  namespace: string | undefined;
  name: string;
  isCustom: boolean;
}

/** What `confirm` may ask besides schemas. Each answer is no older than `since`. Each may throw an UnavailableError. */
export interface ClusterView {
  mutators: (since?: number) => Promise<Mutator[]>;
  hasNamespace?: (name: string, since?: number) => Promise<boolean>;
  /** Gives nothing if there is no such object, and of a custom resource only that there is one. */
  stored?: (address: Address, since?: number) => Promise<JsonObject | undefined>;
}

/** Their content is secret or may be, so they are not read whatever the rights are. */
export function isNeverRead({ group, kind }: { group: string; kind: string }): boolean {
  return group === '' && (kind === 'Secret' || kind === 'ConfigMap');
}
