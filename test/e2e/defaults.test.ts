// Takes each field out of a sample in turn, and holds what the server fills in against the table of defaults.
import t from 'tap';
import { valueAt } from '../../src/manifest/json.js';
import { toManifest } from '../../src/manifest/manifest.js';
import { formatPath } from '../../src/manifest/path.js';
import { leastApplied } from '../../src/merge/last-applied.js';
import { merge } from '../../src/merge/merge.js';
import { ownersOf } from '../../src/merge/owners.js';
import { forbiddenChanges, hasFrozenFields } from '../../src/validation/updates/frozen.js';
import { builtins } from '../support/check.js';
import { clusterFor } from '../support/cluster.js';
import { keysIn } from '../support/mutations.js';
import { needsCluster } from '../support/needs.js';
import { fixtureObjects, inParallel, oracleOf } from '../support/oracle.js';
import { withMetadata } from '../support/samples.js';

// All of a Job's pod is frozen, so each of its defaults counts there.
const asJob = ({ metadata, template }) => ({
  apiVersion: 'batch/v1',
  kind: 'Job',
  metadata,
  spec: { template: { ...template, spec: { ...template.spec, restartPolicy: 'Never' } } },
});

function without(object, path) {
  const copy = structuredClone(object);
  delete valueAt(copy, ...path.slice(0, -1))[path.at(-1)];
  // As Helm sends it. A Job with no label of its own would take its template's.
  return withMetadata(copy, { labels: { ...copy.metadata.labels, 'app.kubernetes.io/managed-by': 'Helm' } });
}

t.test(
  'no default passes for a field that was written, or for a frozen one that changes',
  await needsCluster(),
  async (t) => {
    const oracle = await oracleOf(await clusterFor(t));
    const samples = fixtureObjects()
      .map((object) => (object.kind === 'PodTemplate' ? asJob(object) : object))
      .filter(
        (object) =>
          hasFrozenFields(toManifest(object).type) || /^(CronJob|NetworkPolicy|Horizontal)/.test(object.kind),
      );
    const cases = samples.flatMap((object) =>
      keysIn(object).map((path) => ({ written: without(object, path), path })),
    );
    const wrong = [];
    let tried = 0;
    await inParallel(cases, async ({ written, path }) => {
      const { status, json: stored } = await oracle.create(written, 'dryRun=All');
      if (status !== 201) return;
      tried++;
      const kind = builtins.lookup(toManifest(written).type);
      const schema = kind.schemaOf(toManifest(written).type.version);
      const patched = (previous) =>
        merge({ kind, schema, written, stored, method: { type: 'patch', previous } }).object;
      const object = patched(leastApplied(stored, kind, schema, ownersOf(stored)));
      const taken = keysIn(patched({})).find((at) => valueAt(object, ...at) === undefined);
      // An apply leaves the defaults out, and they come back.
      const own = ownersOf(stored);
      const applied = merge({
        kind,
        schema,
        written,
        stored,
        method: { type: 'apply', own, others: [] },
      }).object;
      // The server drops a gated field each time, which `gated-field` reports.
      const changed = forbiddenChanges(kind, { object: applied, stored, schema }).find(
        (change) => valueAt(stored, ...change.path) !== undefined,
      );
      const at = taken ?? changed?.path;
      if (at) wrong.push(`${written.kind} without ${formatPath(path)}: ${formatPath(at)}`);
    });
    t.strictSame(wrong.slice(0, 20), []);
    t.ok(tried > 300, `${tried} samples were accepted`);
  },
);
