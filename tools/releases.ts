// Charts and release records for the tests, the demo and the benchmarks.
import { randomUUID } from 'node:crypto';
import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import type { Release } from '../src/helm/release.js';
import { RECORD_TYPE } from '../src/helm/stored-record.js';
import { stringAt, type JsonObject } from '../src/manifest/json.js';
import { toManifest } from '../src/manifest/manifest.js';

/** Writes the chart web 1.4.0 with these files, in a new folder under `parent`. */
export function writeChart(parent: string, files: Record<string, string | object>): string {
  const folder = mkdtempSync(join(parent, 'chart-'));
  const all = { 'Chart.yaml': 'apiVersion: v2\nname: web\nversion: 1.4.0\n', ...files };
  for (const [name, content] of Object.entries(all)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), typeof content === 'string' ? content : JSON.stringify(content));
  }
  return folder;
}

export function releaseOf(manifest: string, more: Partial<Release> = {}): Release {
  const chart = { metadata: { name: 'web', version: '1.4.0' } };
  return {
    name: 'shop',
    namespace: 'default',
    info: { status: 'pending-install' },
    chart,
    manifest,
    ...more,
  };
}

/** The Secret in which Helm stores a release. `packed` stands in for its gzipped JSON. */
export function recordOf(release: Release, packed: Buffer = gzipSync(JSON.stringify(release))): JsonObject {
  const { name, namespace, info } = release;
  return {
    apiVersion: 'v1',
    kind: 'Secret',
    type: RECORD_TYPE,
    metadata: {
      name: `sh.helm.release.v1.${name}.v1`,
      namespace,
      labels: { owner: 'helm', name, status: info.status, version: '1' },
    },
    data: { release: Buffer.from(packed.toString('base64')).toString('base64') },
  };
}

/** The AdmissionReview for a create of this object. */
export function reviewOf(object: JsonObject, more: object = {}): object {
  const request = {
    uid: randomUUID(),
    kind: toManifest(object)?.type,
    operation: 'CREATE',
    name: stringAt(object, 'metadata', 'name'),
    namespace: stringAt(object, 'metadata', 'namespace'),
    userInfo: { username: 'deployer', groups: ['system:authenticated'] },
    object,
    oldObject: null,
    ...more,
  };
  return { apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', request };
}
