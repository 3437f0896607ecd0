// Misspells and moves fields of corpus documents at random, and scores the hints.
import t from 'tap';
import { checkSet } from '../../src/pipeline/pipeline.js';
import { readFiles } from '../../src/pipeline/read.js';
import { showFinding } from '../../src/report/phrases.js';
import { toPolicy } from '../../src/configuration/policy.js';
import { findingsOf } from '../../src/pipeline/verdict.js';
import { toManifest } from '../../src/manifest/manifest.js';
import { formatPath } from '../../src/manifest/path.js';
import { defineCrd, isCrd, withCrds } from '../../src/schema/crd.js';
import { schemaAt } from '../../src/schema/schema.js';
import { corpusFiles, manifestsIn } from '../../tools/corpus.js';
import { builtins } from '../support/check.js';
import { homesFor, keysIn, misspell, relocate } from '../support/mutations.js';
import { needsCorpus } from '../support/needs.js';
import { randomOf } from '../support/random.js';

const CASES = 3000;
const keys = (path) => path.filter((step) => typeof step === 'string');
const policy = toPolicy({});

function levelsBetween(a, b) {
  const shared = a.findIndex((step, index) => step !== b[index]);
  const from = shared < 0 ? a.length : shared;
  return keys(a.slice(from)).length + keys(b.slice(from)).length;
}

/** The keys of the place that a hint names, read as a user would. */
function placeNamedBy(hint, parent) {
  if (hint.includes('at the top level')) return [];
  const [, levels] = /(one|\d+) levels? up/.exec(hint) ?? [];
  if (levels) return keys(parent).slice(0, levels === 'one' ? -1 : -levels);
  const [, within, route] = /belongs (at|under) "(.*)"/.exec(hint) ?? [];
  const named = route?.replaceAll('[]', '').split('.');
  return within === 'under' ? [...keys(parent), ...named] : named;
}

const move = (farthest) => (object, path, random) => {
  const home = path.slice(0, -1);
  const target = random.pick(
    homesFor(object, path).filter((other) => levelsBetween(home, other) <= farthest),
  );
  return [
    target && relocate(object, path, target),
    (hint) => `${placeNamedBy(hint, target)}` === `${keys(home)}`,
  ];
};

const MISTAKES = {
  misspelt: (object, path, random) => [
    relocate(object, path, path.slice(0, -1), misspell(path.at(-1), random)),
    (hint) => hint.includes(`did you mean "${path.at(-1)}"`),
  ],
  'moved by one or two levels': move(2),
  'moved anywhere in the object': move(Infinity),
};

t.test('hints for random mistakes', needsCorpus, async (t) => {
  const schemas = await withCrds(
    builtins,
    manifestsIn(corpusFiles('crds')).map(({ object }) => defineCrd(object)),
  );
  const verdictOn = async (object) =>
    (await checkSet(readFiles([toManifest(object)]), { policy, schemas }))[0];
  const documents = [];
  for (const manifest of manifestsIn([...corpusFiles('rendered'), ...corpusFiles('resources')])) {
    if (!isCrd(manifest) && (await verdictOn(manifest.object)).status === 'clean') documents.push(manifest);
  }

  for (const [name, mistake] of Object.entries(MISTAKES)) {
    const random = randomOf();
    const score = { cases: 0, given: 0, right: 0 };
    while (score.cases < CASES) {
      const { object: original, type } = random.pick(documents);
      const object = JSON.parse(JSON.stringify(original));
      const schema = schemas.lookup(type).schemaOf(type.version);
      // A label or a key of free-form data is not a field.
      const path = random.pick(
        keysIn(object).filter((key) => schemaAt(schema, key.slice(0, -1)).properties?.has(key.at(-1))),
      );
      const [wrong, isRight] = path ? mistake(object, path, random) : [];
      const findings = wrong ? findingsOf(await verdictOn(object)) : [];
      const finding = findings.find(
        (found) => found.rule === 'undeclared-field' && formatPath(found.path) === formatPath(wrong),
      );
      if (finding === undefined) continue;
      const { hint } = showFinding(finding);
      score.cases++;
      if (hint !== undefined) score.given++;
      if (hint !== undefined && isRight(hint)) score.right++;
    }
    const [given, right] = [score.given / score.cases, score.right / score.given];
    t.ok(
      given >= 0.8 && right >= 0.9,
      `${name}: a hint for ${(given * 100).toFixed(1)}%, right in ${(right * 100).toFixed(1)}%`,
    );
  }
});
