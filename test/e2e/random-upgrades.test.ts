// Real Helm with fieldgate off is the oracle. `npm run test:long` runs 1,100 upgrades of the corpus's objects.
import { isDeepStrictEqual } from 'node:util';
import t from 'tap';
import { connect } from '../../src/client/api.js';
import { collectionPath } from '../../src/client/discovery.js';
import { clusterSchemas } from '../../src/cluster/live-schemas.js';
import { toManifest } from '../../src/manifest/manifest.js';
import { formatPath } from '../../src/manifest/path.js';
import { merge } from '../../src/merge/merge.js';
import { readRelease } from '../../src/pipeline/read.js';
import { asSent, waysOf } from '../../src/pipeline/ways.js';
import { childSchema } from '../../src/schema/schema.js';
import { firstChange } from '../../src/validation/updates/changes.js';
import { CORPUS, installCorpusCrds } from '../../tools/corpus.js';
import { releaseOf } from '../../tools/releases.js';
import { clusterFor } from '../support/cluster.js';
import { HELMS, inParallel, installChart } from '../support/deploys.js';
import { needsCluster } from '../support/needs.js';
import { corpusObjects, fixtureObjects, LONG, oracleOf } from '../support/oracle.js';
import { randomOf, SEED } from '../support/random.js';
import { changed, failedIn, helmWith, HISTORIES, releaseWith, renamed } from '../support/random-upgrades.js';

const RELEASES = Number(process.env.FIELDGATE_RELEASES ?? (LONG ? 55 : 11));
const OBJECTS = 20;
const WITH_CUSTOM = LONG && CORPUS && !process.env.FIELDGATE_KUBE_VERSION;

// These would change the cluster for the other releases, or go by a name of a fixed form.
const LEFT_OUT =
  /Webhook|Admission|^(APIService|CustomResourceDefinition|Namespace|ResourceQuota|LimitRange|PriorityClass|FlowSchema|PriorityLevelConfiguration|Node|ServiceCIDR|IPAddress|IngressClass|CertificateSigningRequest)$/;
const WITHOUT_STATUS = /^((Cluster)?Role(Binding)?|NetworkPolicy|StorageClass)$/;
// The built-in kinds whose merge is worked out for a sound manifest too, and whose defaults are listed.
const MERGED =
  /^(Deployment|\w+Set|(Cron)?Job|Service|PersistentVolumeClaim|Ingress|Horizontal\w+|PodDisruptionBudget)$/;
const ASSIGNED =
  /daemonset\.template\.generation$|^spec\.(clusterIPs?|ipFamil\w+|healthCheckNodePort|ports\[\d+\]\.nodePort|dataSource(Ref)?)\b/;
const DEFAULTS_KEPT =
  /^spec\.(behavior|policyTypes|externalTrafficPolicy|internalTrafficPolicy|allocateLoadBalancerNodePorts)|imagePullPolicy$/;

/** Where a custom resource differs, apart from nulls and defaults. */
function customChange(workedOut, stored, schema, path = []) {
  const [one, other] = [workedOut ?? schema?.default, stored ?? undefined];
  if (typeof one !== 'object' || typeof other !== 'object')
    return isDeepStrictEqual(one, other) ? undefined : path;
  for (const key of new Set([...Object.keys(one), ...Object.keys(other)])) {
    const step = Array.isArray(one) ? Number(key) : key;
    const change = customChange(one[key], other[key], schema && childSchema(schema, step), [...path, step]);
    if (change) return change;
  }
}

/** Where the object that fieldgate works out, in the nearest of its ways, is not the one that was stored. */
function differenceIn({ kind, object, before, after }, release) {
  const record = releaseOf('', {
    namespace: release.namespace,
    apply_method: release.version === '4.2' ? 'ssa' : 'csa',
  });
  const run = { set: readRelease(record, 'upgrade', undefined, { engine: 'helm', manager: 'Helm' }) };
  const write = {
    kind,
    namespace: kind.namespaced ? release.namespace : undefined,
    turn: { phase: 'object' },
  };
  const schema = kind.schemaOf(toManifest(object).type.version);
  const meeting = { kind, schema, written: asSent(write, object, run), stored: before };
  const { likely, others, previous } = waysOf(meeting, run);
  const isMerged = kind.source === 'crd' || MERGED.test(kind.kind) || WITHOUT_STATUS.test(kind.kind);
  if (previous === undefined || !isMerged) return undefined;
  const content = (whole) => {
    const { labels, annotations } = whole.metadata;
    return {
      ...Object.fromEntries(Object.entries(whole).filter(([key]) => key !== 'status')),
      metadata: { labels, annotations },
    };
  };
  const differences = [
    likely,
    ...others.map(({ method }) => method).filter(({ type }) => type !== 'replace'),
  ].map((method) => {
    const [workedOut, stored] = [content(merge({ ...meeting, method }).object), content(after)];
    if (kind.source === 'crd') return customChange(workedOut, stored, schema);
    const fields = Object.keys({ ...workedOut, ...stored }).filter(
      (field) => !/^(stringData|data)$/.test(field),
    );
    return fields.map((field) => firstChange(workedOut, stored, schema, field)).find(Boolean);
  });
  const paths = differences.map((path) => path && formatPath(path));
  return paths.every((path) => path && !ASSIGNED.test(path) && !DEFAULTS_KEPT.test(path))
    ? paths[0]
    : undefined;
}

t.test(`random upgrades, seed ${SEED}`, await needsCluster(...HELMS.map((v) => `helm ${v}`)), async (t) => {
  const cluster = await clusterFor(t);
  await installChart(t, cluster);
  if (WITH_CUSTOM) await installCorpusCrds(cluster);
  const oracle = await oracleOf(cluster);
  const given = LONG && CORPUS ? corpusObjects('rendered', 'resources') : fixtureObjects();
  const { pick } = randomOf();
  const candidates = given.filter(({ kind }) => !LEFT_OUT.test(kind)).map((object) => renamed(object, 'a'));
  const drawn = await oracle.soundAmong([
    ...new Set(Array.from({ length: RELEASES * OBJECTS }, () => pick(candidates))),
  ]);
  // Helm 4 has to be able to install them too.
  const applies = await inParallel(drawn, async (object) => {
    const path = `${oracle.pathOf(object)}/a?dryRun=All&fieldManager=helm`;
    return (await cluster.api('PATCH', path, object, 'application/apply-patch+yaml')).status === 201;
  });
  const sound = drawn.filter((_, index) => applies[index]);
  const schemas = await clusterSchemas(connect(cluster.kubeconfig, 60_000));
  const kinds = new Map();
  for (const object of sound)
    kinds.set(object.apiVersion + object.kind, await schemas.lookup(toManifest(object).type));
  const kindOf = (object) => kinds.get(object.apiVersion + object.kind);
  const pathOf = (object, namespace) => {
    const resource = { ...kindOf(object), version: toManifest(object).type.version };
    return `${collectionPath(resource, resource.namespaced ? namespace : undefined)}/${object.metadata.name}`;
  };
  // Workloads, Services and claims have the most to go wrong, so they are half of the draw.
  const stateful = sound.filter(({ kind }) =>
    /^(Deployment|\w+Set|(Cron)?Job|Service|PersistentVolumeClaim)$/.test(kind),
  );

  const settings = HISTORIES.flatMap((history) => HELMS.map((version) => ({ history, version }))).filter(
    ({ history, version }) => history !== 'moved' || version === '4.2',
  );
  const upgradeOne = async (_, index) => {
    const random = randomOf(SEED * 1000 + index * 10);
    const { history, version } = settings[index % settings.length];
    const objects = Array.from({ length: OBJECTS }, (_, at) =>
      renamed(random.pick(at % 2 ? sound : stateful), `r${index}-o${at}-n`),
    );
    const namespace = `random-${index}`;
    const release = await releaseWith(cluster, {
      namespace,
      version,
      history,
      objects,
      pathOf,
      random,
    }).catch((error) => {
      t.comment(`${namespace} did not install: ${error.message.slice(-300)}`);
    });
    if (release === undefined) return [];
    const changes = objects.map((object) => changed(object, random));
    const next = changes.map(({ object }) => object);
    const read = () =>
      Promise.all(objects.map(async (object) => (await cluster.api('GET', pathOf(object, namespace))).json));
    const upgrade = (...flags) =>
      helmWith(release, next, ['--debug', ...(history === 'moved' ? ['--server-side=true'] : []), ...flags]);

    const before = await read();
    await release.setMode('deny');
    // The webhook reads a namespace again before it denies, and not before it passes.
    await release.awaitMode();
    let guarded = await upgrade();
    // Once one error is certain, a review waits only a moment for more. A denied upgrade has changed nothing.
    for (
      let tries = 0;
      tries < 5 && /did not answer in time[^]*fieldgate\.dev" denied/.test(guarded.stderr);
      tries++
    )
      guarded = await upgrade();
    await release.setMode('off');
    const denial = /fieldgate\.dev" denied[^]*/.exec(guarded.stderr)?.[0];
    for (const line of guarded.stderr.match(/fieldgate: .*not checked.*/g)?.slice(0, 1) ?? [])
      t.comment(`${namespace}: ${line}`);
    const plain = denial ? await upgrade() : guarded;
    const [after, failed] = [await read(), failedIn(plain, next)];
    if (plain.code !== 0 && failed.size === 0) {
      t.comment(`Helm stopped ${namespace} by itself: ${plain.stderr.slice(-300)}`);
      return [];
    }
    const forced =
      failed.size > 0
        ? failedIn(await upgrade(version === '4.2' ? '--force-conflicts' : '--force'), next)
        : failed;
    return changes.map(({ object, path, how }, at) => {
      const kind = kindOf(object);
      const { name } = object.metadata;
      const hasStatus = kind.versions.some((one) => one.hasStatus && object.apiVersion.endsWith(one.name));
      return {
        title: `Helm ${version}, ${history}: ${object.kind} ${name} ${formatPath(path)} ${how}`,
        said: new RegExp(`${name}\\n {4}(.*)`).exec(denial ?? '')?.[1],
        why: plain.stderr
          .slice(plain.stderr.indexOf('UPGRADE FAILED'))
          .split(' && ')
          .find((part) => part.includes(name))
          ?.split('\n', 1)[0]
          .slice(-200),
        hasFailed: failed.has(object),
        alwaysFails: failed.has(object) && forced.has(object),
        isCounted:
          history !== 'adopted' &&
          (hasStatus || WITHOUT_STATUS.test(object.kind)) &&
          !/\b(env\[\d+\]\.value|command\[\d+\]|args\[\d+\])$/.test(formatPath(path)),
        difference: failed.has(object)
          ? undefined
          : differenceIn({ kind, object, before: before[at], after: after[at] }, release),
        isEdited:
          history === 'edited' || history === 'failed' || history === 'rolled back' || history === 'adopted',
      };
    });
  };
  const results = (await inParallel(Array.from({ length: RELEASES }), upgradeOne)).flat();
  const failing = results.filter(({ alwaysFails }) => alwaysFails);
  const counted = failing.filter(({ isCounted }) => isCounted);
  const denied = (some) => some.filter(({ said }) => said).length;
  t.comment(
    `${results.length} upgrades; denied ${denied(counted)} of ${counted.length} counted failures, and ${denied(failing)} of all ${failing.length}`,
  );
  for (const { title, why, isCounted } of failing.filter(({ said }) => !said))
    t.comment(`missed${isCounted ? '' : ', not counted'}: ${title}: ${why}`);
  for (const { title, difference } of results.filter(({ difference }) => difference))
    t.comment(`differs at ${difference}: ${title}`);

  const succeeded = results.filter(({ hasFailed }) => !hasFailed);
  t.comment(
    `${succeeded.length} succeeded; the merge differs in ${succeeded.filter(({ difference }) => difference).length}`,
  );
  t.ok(results.length >= RELEASES * OBJECTS * 0.8, 'Helm tried most of them');
  t.strictSame(
    results
      .filter(({ said, alwaysFails }) => said && !alwaysFails)
      .map(({ title, said }) => `${title}: ${said}`),
    [],
    'no false denial',
  );
  t.ok(denied(counted) >= counted.length * (LONG ? 0.95 : 0.85), 'the failures are foreseen');
  t.strictSame(
    results.filter(({ difference, isEdited }) => difference && !isEdited).map(({ title }) => title),
    [],
    'the merge is the stored object',
  );
});
