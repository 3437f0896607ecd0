/** The newest version whose source the hand-written tables were read against: `validation/`, and the gated fields. */
export const TABLES_READ_AGAINST = '1.37';

/** The newest version whose schemas come from a running API server. `later-versions.ts` says what later ones change. */
export const DEFAULT_KUBE_VERSION = '1.34';

/** The Kubernetes versions whose built-in schemas are bundled. */
export const KUBE_VERSIONS: readonly string[] = '1.29 1.30 1.31 1.32 1.33 1.34 1.35 1.36 1.37'.split(' ');

/** `34` for `1.34`, and NaN for a version that is not known. */
export function minorOf(version: string | undefined): number {
  return Number(version?.split('.')[1]);
}
