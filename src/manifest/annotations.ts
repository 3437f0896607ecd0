// The annotations by which kubectl and Helm mark what they write.
export const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';
export const RELEASE_NAME = 'meta.helm.sh/release-name';
export const HOOK = 'helm.sh/hook';
