// The corpus of public manifests lives outside the project, where FIELDGATE_CORPUS says.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { CRDS_PATH } from '../src/cluster/crds.js';
import { readDocuments } from '../src/manifest/documents.js';
import { isObject, stringAt, type JsonObject } from '../src/manifest/json.js';
import type { Manifest } from '../src/manifest/manifest.js';
import type { ControlPlane } from './cluster/control-plane.js';
import { until } from './cluster/processes.js';

export const CORPUS = process.env.FIELDGATE_CORPUS;

export function corpusPath(...parts: string[]): string {
  if (CORPUS === undefined) throw new Error('set FIELDGATE_CORPUS to the folder of the corpus');
  return join(CORPUS, ...parts);
}

export function corpusFiles(folder: 'crds' | 'rendered' | 'resources'): string[] {
  return readdirSync(corpusPath(folder)).map((name) => corpusPath(folder, name));
}

export function manifestsIn(files: readonly string[]): Manifest[] {
  return files.flatMap((file) =>
    [...readDocuments(readFileSync(file, 'utf8'), { file })].filter(
      (document) => document.status === 'manifest',
    ),
  );
}

/** Creates CRDs and waits until the last is served. Nothing here could serve their conversion webhooks. */
export async function installCrds(cluster: ControlPlane, crds: readonly JsonObject[]): Promise<void> {
  for (const crd of crds) {
    const spec = { ...(isObject(crd.spec) ? crd.spec : {}), conversion: undefined };
    const { status, text } = await cluster.api('POST', CRDS_PATH, { ...crd, spec });
    if (status !== 201) throw new Error(text.slice(0, 1000));
  }
  const path = `${CRDS_PATH}/${stringAt(crds.at(-1), 'metadata', 'name') ?? ''}`;
  await until(
    'the CRDs',
    async () => (await cluster.api('GET', path)).text.includes('InitialNamesAccepted'),
    300,
  );
}

export function installCorpusCrds(cluster: ControlPlane): Promise<void> {
  return installCrds(
    cluster,
    manifestsIn(corpusFiles('crds')).map(({ object }) => object),
  );
}
