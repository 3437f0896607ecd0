import { readFileSync } from 'node:fs';
import { LAST_APPLIED } from '../../src/admission/last-applied.js';
import type { JsonObject } from '../../src/manifest/json.js';
import type { ControlPlane } from '../cluster/control-plane.js';
import { corpusFiles, corpusPath, manifestsIn } from '../corpus.js';
import { recordOf, releaseOf, reviewOf } from '../releases.js';

/** The object as a webhook would get it, if the API server left `extra` in the annotation alone. */
export function withLastApplied(object: JsonObject, name: string, extra: object = {}): JsonObject {
  const metadata = { ...(object.metadata as JsonObject), name, namespace: 'default' };
  const annotations = { [LAST_APPLIED]: JSON.stringify({ ...object, metadata, ...extra }) };
  return { ...object, metadata: { ...metadata, annotations } };
}

/** A review for each Deployment of the corpus, with the defaults and managed fields that the API server adds. */
export async function deploymentReviews(cluster: ControlPlane, extra?: object): Promise<object[]> {
  const deployments = manifestsIn(corpusFiles('rendered')).filter(({ type }) => type.kind === 'Deployment');
  const reviews: object[] = [];
  for (const [index, { object }] of deployments.entries()) {
    const path = '/apis/apps/v1/namespaces/default/deployments?dryRun=All';
    const { status, json } = await cluster.api('POST', path, withLastApplied(object, `app-${index}`, extra));
    if (status === 201) reviews.push(reviewOf(json as JsonObject));
  }
  return reviews;
}

export function rendered(chart: string): string {
  return readFileSync(corpusPath('rendered', `${chart}.yaml`), 'utf8');
}

export function releaseReview(manifest: string): string {
  return JSON.stringify(reviewOf(recordOf(releaseOf(manifest))));
}
