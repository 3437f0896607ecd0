import 'reflect-metadata';
import { createPrivateKey, KeyObject, randomUUID, webcrypto } from 'node:crypto';
import { isIP } from 'node:net';
import * as x509 from '@peculiar/x509';
import type { KeyPair } from './key-pair.js';

const ALGORITHM = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
const DAY_MS = 24 * 60 * 60 * 1000;
const AUTHORITY_DAYS = 5 * 365;
const SERVING_DAYS = 90;
// The API server's clock may be behind this one.
const BACKDATE_MS = 60 * 60 * 1000;

export async function createAuthority(now = Date.now()): Promise<KeyPair> {
  const { keyCertSign, digitalSignature } = x509.KeyUsageFlags;
  return issue(`CN=fieldgate CA ${randomUUID()}`, undefined, now, AUTHORITY_DAYS, [
    new x509.BasicConstraintsExtension(true, 0, true),
    new x509.KeyUsagesExtension(keyCertSign | digitalSignature, true),
  ]);
}

export function createServingPair(
  authority: KeyPair,
  names: readonly string[],
  now = Date.now(),
): Promise<KeyPair> {
  return issue('CN=fieldgate', authority, now, SERVING_DAYS, [
    new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
    new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth]),
    new x509.SubjectAlternativeNameExtension(
      names.map((value) => ({ type: isIP(value) ? 'ip' : 'dns', value })),
    ),
  ]);
}

async function issue(
  subject: string,
  authority: KeyPair | undefined,
  now: number,
  days: number,
  extensions: x509.Extension[],
): Promise<KeyPair> {
  const keys = await webcrypto.subtle.generateKey(ALGORITHM, true, ['sign', 'verify']);
  const certificate = await x509.X509CertificateGenerator.create({
    subject,
    issuer: authority === undefined ? subject : new x509.X509Certificate(authority.cert).subjectName,
    notBefore: new Date(now - BACKDATE_MS),
    notAfter: new Date(now + days * DAY_MS),
    publicKey: keys.publicKey,
    signingKey: authority === undefined ? keys.privateKey : await importKey(authority.key),
    signingAlgorithm: ALGORITHM,
    extensions: [...extensions, await x509.SubjectKeyIdentifierExtension.create(keys.publicKey)],
  });
  const key = KeyObject.from(keys.privateKey).export({ type: 'pkcs8', format: 'pem' });
  return { cert: `${certificate.toString('pem')}\n`, key };
}

function importKey(pem: string): Promise<webcrypto.CryptoKey> {
  const der = createPrivateKey(pem).export({ type: 'pkcs8', format: 'der' });
  return webcrypto.subtle.importKey('pkcs8', der, ALGORITHM, false, ['sign']);
}
