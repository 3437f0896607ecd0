// Whether fieldgate foresees what the API server refuses. `npm run test:long` runs many more cases.
import t from 'tap';
import { formatPath } from '../../src/manifest/path.js';
import { installCorpusCrds } from '../../tools/corpus.js';
import { clusterFor } from '../support/cluster.js';
import { needsCluster, needsCorpus, needsCorpusCluster } from '../support/needs.js';
import { corpusObjects, fixtureObjects, inParallel, LONG, oracleOf, refusalsIn } from '../support/oracle.js';
import { randomOf } from '../support/random.js';
import { spoiler } from '../support/spoil.js';

const CASES = LONG ? 20_000 : 1000;

async function compareSpoilt(t, oracle, sound, leastShare) {
  const spoil = spoiler(await oracle.schemasOf(sound), randomOf());
  const [missed, invented] = [[], []];
  let refused = 0;
  await inParallel(
    [...sound.map((object) => ({ object, path: [] })), ...Array.from({ length: CASES }, spoil)],
    async ({ object, path, how }) => {
      const findings = await oracle.findingsOn(object);
      const errors = findings && refusalsIn(findings);
      const refusal = await oracle.refusalOf(object, 'Ignore');
      if (refusal === undefined) {
        if (errors?.length !== 0)
          invented.push(`${errors?.map((error) => error.path)}: ${JSON.stringify(object)}`);
        return;
      }
      refused++;
      if (errors?.length === 0)
        missed.push(`${object.kind} ${formatPath(path)}, ${how}: ${refusal.message.slice(0, 300)}`);
    },
  );
  const share = 1 - missed.length / refused;
  if (LONG) for (const line of missed.sort()) t.comment(`missed ${line.replaceAll('\n', ' ')}`);
  t.comment(
    `${CASES} spoilt copies of ${sound.length} objects: ${refused} refused, ${missed.length} of them missed`,
  );
  t.strictSame(invented.slice(0, 5), [], `${invented.length} errors on what the server accepts`);
  t.ok(
    refused > CASES / 10 && share >= leastShare,
    `${(share * 100).toFixed(1)}% of the refusals are foreseen`,
  );
}

t.test('spoilt values', await needsCluster(), async (t) => {
  const cluster = await clusterFor(t);

  await t.test('of built-in objects', async (t) => {
    const published = needsCorpus.skip ? [] : corpusObjects('rendered', 'crds');
    const fixtures = fixtureObjects();
    const objects = [...fixtures, ...(LONG ? published : published.filter((_, index) => index % 10 === 0))];
    const oracle = await oracleOf(cluster);
    const sound = await oracle.soundAmong(objects);
    if (process.env.FIELDGATE_KUBE_VERSION === undefined) {
      const refused = fixtures.filter((object) => !sound.includes(object));
      t.strictSame(refused, [], 'the server accepts every fixture');
    }
    await compareSpoilt(t, oracle, sound, 0.95);
  });

  await t.test('of custom resources', needsCorpusCluster, async (t) => {
    const builtin = await oracleOf(cluster);
    const objects = corpusObjects('rendered', 'resources').filter((object) => !builtin.pathOf(object));
    await installCorpusCrds(cluster);
    const oracle = await oracleOf(cluster);
    await compareSpoilt(t, oracle, await oracle.soundAmong(objects), LONG ? 0.99 : 0.95);
  });
});
