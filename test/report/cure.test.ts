import t from 'tap';
import { cureOf, waiversOf } from '../../src/report/cure.js';
import { addGap, addVerdicts, emptyResults } from '../../src/report/results.js';
import { verdictsOn } from '../support/check.js';
import { crd, objectOf, service, widget } from '../support/samples.js';

const CATALOGUE = '--schema-location https://schemas.fluxoperator.dev/catalog';
const NOTHING = { network: false, customSchemas: false };

async function resultsOf(documents, { charts = 0, ignoreMissingSchemas = false } = {}) {
  const results = emptyResults(ignoreMissingSchemas);
  addVerdicts(results, await verdictsOn(documents));
  for (let line = 1; line <= charts; line++) {
    const reason = 'chart redis 1.0.0 is not at hand; give it with --charts, or use --allow-network';
    addGap(results, { file: 'in.yaml', line }, { cause: 'unavailable', reason, isExcused: true });
  }
  return results;
}

t.test('a first run is told the flags that bring schemas and charts', async (t) => {
  const results = await resultsOf([widget({}), 'a: ['], { charts: 2 });
  t.equal(cureOf(results, NOTHING), `For 3 of the 4 unchecked, add: --allow-network ${CATALOGUE}`);
  t.equal(cureOf(results, { ...NOTHING, network: true }), `For 1 of the 4 unchecked, add: ${CATALOGUE}`);
});

t.test('what fails the run comes before what is more numerous', async (t) => {
  const tried = { network: false, customSchemas: true };
  t.equal(
    cureOf(await resultsOf([widget({})], { charts: 2 }), tried),
    'For 1 of the 3 unchecked, give their CRDs with --crds PATH, or let them pass with --ignore-missing-schemas',
  );
  t.equal(
    cureOf(await resultsOf([widget({})], { charts: 2, ignoreMissingSchemas: true }), tried),
    'For 2 of the 3 unchecked, add: --allow-network',
  );
});

t.test('nothing is advised that would not help', async (t) => {
  t.equal(cureOf(await resultsOf([service()]), NOTHING), undefined);
  const notServed = [crd({ v1: objectOf({}) }), widget({}, 'v2')];
  t.equal(cureOf(await resultsOf([...notServed, 'a: [']), NOTHING), undefined);
});

t.test('the flags that waive what fails a run name no file that a shell would read as more', async (t) => {
  const results = await resultsOf([widget({}), widget({}, 'v2')], { charts: 1 });
  for (const file of ['apps/kustomization.yaml', 'web/templates/a.yaml', '$(id).yaml', '../other.yaml'])
    addGap(results, { file }, { cause: 'unreadable', reason: 'it does not build' });
  addGap(results, { file: 'Chart.yaml' }, { cause: 'unreadable', reason: 'no helm', isGeneral: true });
  t.equal(
    waiversOf(results),
    'To pass before those are mended, add: --ignore-missing-schemas --exclude ./apps/kustomization.yaml --exclude ./web',
  );
  t.equal(waiversOf(await resultsOf([], { charts: 1 })), undefined);
});

t.test('a command without --crds does not advise it', async (t) => {
  t.equal(
    cureOf(await resultsOf([widget({})]), { network: true, customSchemas: true, lacksCrdsFlag: true }),
    'For 1 of the 1 unchecked, install their CRDs, or let them pass with --ignore-missing-schemas',
  );
});
