// What only the deployer's own machine knows and may do: Helm's flags, the previous manifest, and dry runs.
import type { JsonObject } from '../manifest/json.js';
import type { Manifest } from '../manifest/manifest.js';
import type { Kind } from '../schema/kind.js';
import type { Noted } from './read.js';

export interface HelmFlags {
  /** `--force`, which Helm 4 calls `--force-replace`. */
  force: boolean;
  forceConflicts: boolean;
  takeOwnership: boolean;
  noHooks: boolean;
}

/** One request of a deploy. */
export interface PlannedWrite {
  manifest: Manifest;
  /** Absent where neither the cluster nor the set defines it. */
  kind: Kind | undefined;
  /** An earlier write of the set defines or changes its CRD, so the cluster cannot judge it yet. */
  isOwnKind: boolean;
  /** Absent for a cluster-scoped object. */
  namespace: string | undefined;
  phase: 'crds' | 'pre-hook' | 'object' | 'post-hook';
  /** `none` is an empty patch, or an installed CRD of `crds/`: Helm sends nothing. */
  method: 'create' | 'patch' | 'replace' | 'apply' | 'none';
  /** Helm sends nothing because it fails to build the patch, as for a list entry that lacks its key. */
  hasNoPatch?: boolean;
  /** Helm deletes whatever has this name first. */
  isRecreated: boolean;
  /** Helm deletes it, before it is written or once the hooks have succeeded. */
  isDeleted: boolean;
  /** What is there now. `unread` says why that is not known; the method is then that for an absent object. */
  stored: { object: JsonObject | undefined } | { unread: string };
  /**
   * The body to send, with Helm's own label and annotations: the manifest, or for a `patch` the whole object that
   * the patch gives, with its `resourceVersion`.
   */
  body: JsonObject;
  /** For an `apply` before which Helm converts its own `Update` entry: the whole object that results. */
  converted?: JsonObject;
  /** Whether an earlier write, or a hook's program, may delete or change this object, write its CRD or make its namespace. */
  mayBePrepared: () => Promise<boolean>;
  /** The body again, for an object that has changed since it was read. */
  bodyFor: (stored: JsonObject) => JsonObject;
}

/** The server's answer to one write. */
export type Trial =
  /** `noted` is what else was found, such as a pod that it would refuse. */
  | { status: 'accepted'; noted: Noted[]; note?: string }
  /** Each of `noted` is a `refused-by-server`. One that a local finding explains is left out of the report. */
  | { status: 'refused'; noted: Noted[]; isConflict: boolean; isForbidden: boolean }
  /** The local verdict stands, with this as a note. No reason is given for a write that Helm does not send. */
  | { status: 'untried'; reason?: string };

export interface Deployer {
  flags: HelmFlags;
  /** The objects of the revision that Helm will compare with, without its hooks. Empty for an install. */
  previous: readonly Manifest[];
  /** Takes the writes in Helm's order, and answers for each. */
  tryWrites: (writes: readonly PlannedWrite[]) => Promise<Trial[]>;
}
