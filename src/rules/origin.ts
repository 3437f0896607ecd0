import type { Installer } from '../helm/installer.js';
import type { Garble } from '../templates/garble.js';
import type { Release } from '../helm/release.js';
import type { JsonObject } from '../manifest/json.js';
import type { Kind } from '../schema/kind.js';

export type Operation = 'install' | 'upgrade';

/** A Helm release: a record, or a chart that was rendered. */
export interface ReleaseOrigin {
  type: 'release';
  release: Release;
  /** Decides the hooks that run. */
  operation: Operation;
  /** Absent for a chart that was only rendered. */
  installer?: Installer;
  /** A kind as the chart's `crds/` defines it. */
  chartKind: (kind: Kind) => Kind | undefined;
  /** Whether the chart or the values hold this text themselves. */
  isOwnText: (garble: Garble) => boolean;
  /** Helm only renders it, and another program applies the output, as Argo CD does. */
  isOnlyRendered?: boolean;
  /** The chart itself is under check, and so are its defaults. */
  forAuthor?: boolean;
  /** The version of the chart that was asked for, where the renderer does not see to that. */
  wantedVersion?: string;
}

/** Files or standard input. Unless they are said to be a release in a cluster, they are judged as a first install. */
interface FileOrigin {
  type: 'files';
  operation?: Operation;
  installer?: Installer;
}

/** What the API server has validated already: a last-applied annotation, or the object as it was decoded. */
interface AppliedOrigin {
  type: 'annotation' | 'object';
  /** Its release record was judged already. */
  byHelm: boolean;
  /** The stored object, on an update. */
  previous?: JsonObject;
  /** On an update of an annotation: the manifest that it had before, and the object that the merge has given. */
  update?: { previous: JsonObject; result: JsonObject };
}

/** Where a set of manifests was recovered from. */
export type Origin = ReleaseOrigin | FileOrigin | AppliedOrigin;

export function isValidated(origin: Origin): origin is AppliedOrigin {
  return origin.type === 'annotation' || origin.type === 'object';
}

export function operationOf(origin: Origin): Operation | undefined {
  return isValidated(origin) ? undefined : (origin.operation ?? 'install');
}

export function installerOf(origin: Origin): Installer | undefined {
  return isValidated(origin) ? undefined : origin.installer;
}

export function usesServerSideApply(origin: Origin): boolean {
  return origin.type === 'release' && origin.release.apply_method === 'ssa';
}
