import { readFileSync } from 'node:fs';
import { LAST_APPLIED } from '../../src/manifest/annotations.js';
import { connect } from '../../src/client/api.js';
import { collectionPath } from '../../src/client/discovery.js';
import { writableResources } from '../../src/scan/inventory.js';
import type { JsonObject } from '../../src/manifest/json.js';
import { groupKindOf, type Manifest, type TypeName } from '../../src/manifest/manifest.js';
import type { ControlPlane } from '../cluster/control-plane.js';
import { recordReviews } from '../cluster/recorder.js';
import { corpusFiles, corpusPath, manifestsIn } from '../corpus.js';
import { recordOf, releaseOf, reviewOf } from '../releases.js';

const DEPLOYMENTS = '/apis/apps/v1/namespaces/default/deployments';

/** The object as `kubectl apply` sends it, with `extra` in the annotation alone. */
export function withLastApplied(object: JsonObject, name: string, extra: object = {}): JsonObject {
  const metadata = { ...(object.metadata as JsonObject), name, namespace: 'default' };
  const annotations = { [LAST_APPLIED]: JSON.stringify({ ...object, metadata, ...extra }) };
  return { ...object, metadata: { ...metadata, annotations } };
}

/** Where each kind is written in the default namespace. */
export async function collections(
  cluster: ControlPlane,
): Promise<(type: TypeName) => { path: string; namespace: string | undefined }> {
  const resources = await writableResources(connect(cluster.kubeconfig, 30_000), () => undefined);
  return (type) => {
    const resource = resources.find((candidate) => groupKindOf(candidate) === groupKindOf(type));
    const namespace = resource?.namespaced ? 'default' : undefined;
    return { path: collectionPath({ ...type, plural: resource?.plural ?? '' }, namespace), namespace };
  };
}

function deployments(): Manifest[] {
  return manifestsIn(corpusFiles('rendered')).filter(({ type }) => type.kind === 'Deployment');
}

/** The API server's review of the creation of each Deployment of the corpus. */
export function deploymentCreates(cluster: ControlPlane, extra?: object): Promise<string[]> {
  return recordReviews(cluster, async () => {
    for (const [index, { object }] of deployments().entries())
      await cluster.api('POST', `${DEPLOYMENTS}?dryRun=All`, withLastApplied(object, `app-${index}`, extra));
  });
}

/** The same for an update, whose review carries the old object too. */
export async function deploymentUpdates(cluster: ControlPlane): Promise<string[]> {
  const all = [...deployments().entries()];
  for (const [index, { object }] of all)
    await cluster.api('POST', DEPLOYMENTS, withLastApplied(object, `app-${index}`));
  const reviews = await recordReviews(cluster, async () => {
    for (const [index, { object }] of all) {
      const scaled = { ...object, spec: { ...(object.spec as JsonObject), replicas: 77 } };
      await cluster.api('PUT', `${DEPLOYMENTS}/app-${index}`, withLastApplied(scaled, `app-${index}`));
    }
  });
  await cluster.api('DELETE', DEPLOYMENTS);
  return reviews;
}

/** The same for the corpus's sound custom resources. */
export async function customCreates(cluster: ControlPlane): Promise<string[]> {
  const collectionOf = await collections(cluster);
  const sound: [string, JsonObject][] = [];
  for (const [index, { object, type }] of manifestsIn(corpusFiles('resources')).entries()) {
    const path = `${collectionOf(type).path}?dryRun=All&fieldValidation=Strict`;
    const applied = withLastApplied(object, `app-${index}`);
    const isCustom = type.group.includes('.') && !type.group.endsWith('.k8s.io');
    if (isCustom && (await cluster.api('POST', path, applied)).status === 201) sound.push([path, applied]);
  }
  return recordReviews(cluster, async () => {
    for (const [path, object] of sound) await cluster.api('POST', path, object);
  });
}

export function rendered(chart: string): string {
  return readFileSync(corpusPath('rendered', `${chart}.yaml`), 'utf8');
}

export function releaseReview(manifest: string): string {
  return JSON.stringify(reviewOf(recordOf(releaseOf(manifest))));
}
