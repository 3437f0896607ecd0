import { createPrivateKey, X509Certificate } from 'node:crypto';

/** A certificate and its private key, in PEM. */
export interface KeyPair {
  cert: string;
  key: string;
}

/** False for damaged PEM, and for two files read in the middle of an update. */
export function isMatchingPair({ cert, key }: KeyPair): boolean {
  try {
    return new X509Certificate(cert).checkPrivateKey(createPrivateKey(key));
  } catch {
    return false;
  }
}

export function expiryOf(cert: string): number {
  return Date.parse(new X509Certificate(cert).validTo);
}

/** In the last fifth of its life. */
export function isDueForRenewal(cert: string, now: number): boolean {
  const start = Date.parse(new X509Certificate(cert).validFrom);
  return now > start + (expiryOf(cert) - start) * 0.8;
}
