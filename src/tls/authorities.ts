import { createAuthority } from './certificates.js';
import { isDueForRenewal, isMatchingPair, type KeyPair } from './key-pair.js';

/** The CAs that all replicas share. The API server trusts all of them; only `current` signs. */
export interface Authorities {
  current: KeyPair;
  next?: KeyPair;
  /** The certificate that `current` replaced, for replicas that have not yet switched. */
  previous?: string;
}

export interface Situation {
  now: number;
  rotationRequested: boolean;
  /** How long this replica has seen the webhook configuration hold exactly these CAs. */
  publishedForMs: number;
}

// Time for every API server to load a new bundle, and then for every replica to switch.
const TRUST_DELAY_MS = 10_000;
const RETIRE_DELAY_MS = 10 * 60_000;

/** The next state of a rotation, or nothing if it is not time for one. A CA is published before it is used. */
export async function advance(
  authorities: Authorities,
  situation: Situation,
): Promise<Authorities | undefined> {
  const { current, next, previous } = authorities;
  const { now, rotationRequested, publishedForMs } = situation;
  if (next !== undefined)
    return publishedForMs >= TRUST_DELAY_MS ? { current: next, previous: current.cert } : undefined;
  if (rotationRequested || isDueForRenewal(current.cert, now))
    return { ...authorities, next: await createAuthority(now) };
  return previous !== undefined && publishedForMs >= RETIRE_DELAY_MS ? { current } : undefined;
}

export function bundleOf({ previous, current, next }: Authorities): string {
  return [previous, current.cert, next?.cert].join('');
}

/** The keys of the Secret. Users keep this across releases, so it can only be added to. */
export function toFiles({ current, next, previous }: Authorities): Record<string, string | undefined> {
  return {
    'ca.crt': current.cert,
    'ca.key': current.key,
    'next.crt': next?.cert,
    'next.key': next?.key,
    'previous.crt': previous,
  };
}

export function fromFiles(read: (name: string) => string | undefined): Authorities | undefined {
  const pair = (name: string): KeyPair | undefined => {
    const found = { cert: read(`${name}.crt`) ?? '', key: read(`${name}.key`) ?? '' };
    return isMatchingPair(found) ? found : undefined;
  };
  const current = pair('ca');
  return current && { current, next: pair('next'), previous: read('previous.crt') };
}
