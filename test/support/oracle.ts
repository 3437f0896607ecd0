// Puts one object to the API server and to fieldgate.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { connect } from '../../src/client/api.js';
import { collectionPath } from '../../src/client/discovery.js';
import { clusterSchemas } from '../../src/cluster/live-schemas.js';
import { toPolicy } from '../../src/configuration/policy.js';
import { groupKindOf, toManifest } from '../../src/manifest/manifest.js';
import { formatPath } from '../../src/manifest/path.js';
import { checkSet } from '../../src/pipeline/pipeline.js';
import { readFiles, readRelease } from '../../src/pipeline/read.js';
import { findingsOf } from '../../src/pipeline/verdict.js';
import { writableResources } from '../../src/scan/inventory.js';
import { corpusFiles, manifestsIn } from '../../tools/corpus.js';
import { releaseOf } from '../../tools/releases.js';

const FIXTURES = join(import.meta.dirname, '..', 'fixtures', 'builtin');
const MAX_DOCUMENT_LENGTH = 20_000;

export const LONG = process.env.FIELDGATE_LONG !== undefined;

export const objectsIn = (files) =>
  manifestsIn(files)
    .map(({ object }) => ({ ...object, metadata: { ...object.metadata, namespace: 'default' } }))
    .filter((object) => JSON.stringify(object).length < MAX_DOCUMENT_LENGTH);

export const fixtureObjects = () => objectsIn(readdirSync(FIXTURES).map((name) => join(FIXTURES, name)));

export const corpusObjects = (...folders) =>
  objectsIn(folders.flatMap(corpusFiles)).filter((object) => object.metadata.name);

/** The findings that say that the server refuses the object. A bare Pod's are lowered only for LimitRanger's sake. */
export const refusalsIn = (findings) =>
  findings.filter(
    ({ rule, level, doubt }) =>
      (level === 'error' || doubt?.type === 'bare-pod') && !/undeclared|lost|gated|garbled/.test(rule),
  );

export async function inParallel(items, action) {
  const queue = items.values();
  await Promise.all(
    [0, 1, 2, 3].map(async () => {
      for (const item of queue) await action(item);
    }),
  );
}

export async function oracleOf(cluster) {
  const policy = toPolicy({});
  const api = connect(cluster.kubeconfig, 60_000);
  const schemas = await clusterSchemas(api);
  const listed = await writableResources(api, () => {
    throw new Error('discovery failed');
  });
  const resources = new Map(listed.map((resource) => [groupKindOf(resource), resource]));

  const pathOf = (object) => {
    const { type } = toManifest(object);
    const resource = resources.get(groupKindOf(type));
    return (
      resource &&
      collectionPath({ ...resource, version: type.version }, resource.namespaced ? 'default' : undefined)
    );
  };
  const create = (object, query) => cluster.api('POST', `${pathOf(object)}?${query}`, object);

  /** Why the server refuses a create, or nothing. It looks for a name that is taken only after validation. */
  const refusalOf = async (object, fieldValidation = 'Strict') => {
    const { status, json } = await create(object, `dryRun=All&fieldValidation=${fieldValidation}`);
    return status === 201 || status === 409 ? undefined : (json ?? { code: status });
  };

  const findingsOn = async (object, serverSideApply = false) => {
    const set = serverSideApply
      ? readRelease(releaseOf('', { apply_method: 'ssa' }), 'install')
      : readFiles([]);
    // The server gets JSON, in which every key has its colon.
    const manifest = { ...toManifest(object), mayLackColon: () => false };
    const [verdict] = await checkSet({ ...set, documents: [manifest] }, { policy, schemas });
    // A CRD that has lost its versions is reported as broken, whatever else it holds.
    if (verdict.reason?.startsWith('broken CRD')) return undefined;
    if (verdict.status === 'unchecked') throw new Error(verdict.reason);
    return findingsOf(verdict).map((finding) => ({ ...finding, path: formatPath(finding.path) }));
  };

  /** A changed copy of an object that is refused anyway would prove nothing. */
  const soundAmong = async (objects) => {
    const accepted = new Set();
    await inParallel(objects, async (object) => {
      if (pathOf(object) && (await refusalOf(object)) === undefined) accepted.add(object);
    });
    return objects.filter((object) => accepted.has(object));
  };

  const schemasOf = async (objects) => {
    const found = new Map();
    for (const object of objects) {
      const { type } = toManifest(object);
      found.set(object, (await schemas.lookup(type)).schemaOf(type.version));
    }
    return found;
  };
  return { pathOf, create, refusalOf, findingsOn, soundAmong, schemasOf };
}
