// Written by `npm run schemas`.
export const LATEST_KUBE_VERSION = '1.34';

/** The Kubernetes versions whose built-in schemas are bundled. */
export const KUBE_VERSIONS: readonly string[] = ['1.29', '1.30', '1.31', '1.32', '1.33', LATEST_KUBE_VERSION];
