import { repeat } from '../client/repeat.js';
import { createAuthority, createServingPair } from '../tls/certificates.js';
import { isMatchingPair, type KeyPair } from '../tls/key-pair.js';
import { causeOf, InputError, readText } from './read-files.js';
import type { ServeOptions, ServeRuntime } from './serve-sources.js';

// The kubelet swaps a link to update a Secret's files, which a file watcher misses.
const RELOAD_MS = 2000;

/** Supplies the certificate, unless it is signed by the CA in the cluster's Secret. */
export async function supplyCertificate(options: ServeOptions, runtime: ServeRuntime): Promise<void> {
  const { tlsCertFile, tlsKeyFile, caSecret, dnsName = ['localhost', '127.0.0.1'] } = options;
  if (tlsCertFile !== undefined && tlsKeyFile !== undefined) {
    followFiles(tlsCertFile, tlsKeyFile, runtime);
  } else if (caSecret === undefined) {
    runtime.log.warn('no certificate was given; using a throwaway one, which no API server will trust');
    runtime.useCertificate(await createServingPair(await createAuthority(), dnsName));
  }
}

function followFiles(certFile: string, keyFile: string, runtime: ServeRuntime): void {
  let cert: string | undefined;
  let complaint: string | undefined;
  const load = (): void => {
    const pair: KeyPair = { cert: readNamed(certFile), key: readNamed(keyFile) };
    if (pair.cert === cert) return;
    if (!isMatchingPair(pair))
      throw new InputError(`${certFile} and ${keyFile} are not a PEM certificate and its key`);
    runtime.useCertificate(pair);
    ({ cert } = pair);
  };
  load();
  repeat(runtime, 'reload the certificate', RELOAD_MS, () => {
    try {
      load();
      complaint = undefined;
    } catch (error) {
      if (complaint !== causeOf(error))
        runtime.log.warn({ reason: causeOf(error) }, 'keeping the old certificate');
      complaint = causeOf(error);
    }
    return Promise.resolve();
  });
}

function readNamed(file: string): string {
  try {
    return readText(file);
  } catch (error) {
    throw new InputError(`${file}: ${causeOf(error)}`);
  }
}
