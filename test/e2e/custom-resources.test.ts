// The API server is the oracle for what a CRD demands, by a create and by server-side apply.
import t from 'tap';
import { valueAt } from '../../src/manifest/json.js';
import { findingsOf } from '../../src/pipeline/verdict.js';
import { losesFieldsAfterAdmission } from '../../src/schema/after-admission.js';
import { defineCrd } from '../../src/schema/crd.js';
import { until } from '../../tools/cluster/processes.js';
import { installCrds } from '../../tools/corpus.js';
import { linesOf, verdictsOn } from '../support/check.js';
import { clusterFor, protect } from '../support/cluster.js';
import { CONSTRAINED, RULED } from '../support/crd-samples.js';
import { generate } from '../support/generated-crds.js';
import { keysIn, mutate } from '../support/mutations.js';
import { needsCluster } from '../support/needs.js';
import { randomOf } from '../support/random.js';
import { crd, objectOf, text, widget } from '../support/samples.js';

const CRDS = process.env.FIELDGATE_LONG === undefined ? 20 : 300;
const MUTANTS = process.env.FIELDGATE_LONG === undefined ? 15 : 40;

const needs = await needsCluster('helm 4.2');

t.test('custom resources', needs, async (t) => {
  const cluster = await clusterFor(t);
  const minor = parseInt((await cluster.api('GET', '/version')).json.minor);
  const pathOf = ({ kind }) => `/apis/example.com/v1/namespaces/default/${kind.toLowerCase()}s`;
  const create = (object) => cluster.api('POST', `${pathOf(object)}?dryRun=All`, object);
  const apply = (object) =>
    cluster.api(
      'PATCH',
      `${pathOf(object)}/one?dryRun=All&fieldManager=test`,
      object,
      'application/apply-patch+yaml',
    );

  // The server holds each create for two seconds while its CRD is new, so all are installed first.
  const fieldsOf = (schemas) =>
    objectOf(Object.fromEntries(schemas.map((schema, index) => [`f${index}`, schema])));
  const constrained = crd({ v1: fieldsOf(CONSTRAINED.map(([schema]) => schema)) }, 'Constrained');
  const groups = Object.entries(RULED).flatMap(([since, samples]) => (Number(since) <= minor ? samples : []));
  // With its negation, a rule shows a false result apart from an error.
  const withRules = ([schema, , rules]) => ({
    ...schema,
    'x-kubernetes-validations': rules
      .flatMap((rule) => [rule, `!(${rule})`])
      .map((rule) => ({ rule, message: `<<${rule}>>` })),
  });
  const ruled = crd({ v1: fieldsOf(groups.map(withRules)) }, 'Ruled');
  const random = randomOf();
  const generated = Array.from({ length: CRDS }, (_, index) => {
    const [schema, value] = generate(random);
    return { definition: crd({ v1: schema }, `Kind${index}`), object: widget(value, 'v1', `Kind${index}`) };
  });
  const tls = objectOf({ verify: { type: 'boolean' } });
  const gadgets = crd({ v1: objectOf({ tls }, { 'x-kubernetes-preserve-unknown-fields': true }) }, 'Gadget');
  const sizes = {
    type: 'integer',
    'x-kubernetes-validations': [{ rule: 'self % 2 == 1', message: 'size must be odd' }],
  };
  const stores = crd({ v1: objectOf({ size: sizes, sidecars: { type: 'array', items: text } }) }, 'Store');
  const keyed = { type: 'array', items: text, 'x-kubernetes-list-type': 'set' };
  const shelves = crd(
    { v1: objectOf({ name: text, list: { type: 'array', items: text }, keyed, tls }) },
    'Shelf',
  );
  await installCrds(cluster, [
    shelves,
    gadgets,
    stores,
    constrained,
    ruled,
    ...generated.map(({ definition }) => definition),
  ]);

  const judge = async (definition, objects, options?) => {
    const named = objects.map((object, index) => ({
      ...object,
      metadata: { ...object.metadata, name: `n${index}` },
    }));
    return (await verdictsOn([definition, ...named], options)).slice(1);
  };
  const isRefused = (verdict) =>
    findingsOf(verdict).some(({ rule, level }) => level === 'error' && rule !== 'undeclared-field');
  const samplesOf = (samples, kind) =>
    samples.flatMap(([, values], index) =>
      values.map((value) => widget({ [`f${index}`]: value }, 'v1', kind)),
    );

  await t.test('formats and choices are refused exactly where the server refuses them', async (t) => {
    const objects = samplesOf(CONSTRAINED, 'Constrained');
    const [verdicts, answers] = await Promise.all([
      judge(constrained, objects),
      Promise.all(objects.map(create)),
    ]);
    const disagreements = objects.flatMap(({ spec }, index) =>
      isRefused(verdicts[index]) === (answers[index].status === 422)
        ? []
        : [`${JSON.stringify(spec)}: ${answers[index].json.message ?? linesOf([verdicts[index]])}`],
    );
    t.strictSame(disagreements, []);
    t.comment(`${objects.length} values`);
  });

  await t.test('each CEL rule is true, false or an error as it is in the server', async (t) => {
    const objects = samplesOf(groups, 'Ruled');
    const [verdicts, answers] = await Promise.all([judge(ruled, objects), Promise.all(objects.map(create))]);
    const brokenIn = (text) => new Set(text.match(/<<.*?>>/g));
    let compared = 0;
    const disagreements = objects.flatMap(({ spec }, index) => {
      const lines = linesOf([verdicts[index]]);
      const [ours, theirs] = [brokenIn(lines.join('\n')), brokenIn(answers[index].json.message ?? '')];
      compared += theirs.size;
      return [
        ...[...ours].filter((rule) => !theirs.has(rule)).map((rule) => `invented ${rule}`),
        ...[...theirs].filter((rule) => !ours.has(rule)).map((rule) => `missed ${rule}`),
        ...lines.filter((line) => line.includes('not checked')),
      ].map((line) => `${JSON.stringify(spec)}: ${line}`);
    });
    t.strictSame(disagreements, []);
    t.ok(compared > objects.length, `${compared} broken rules in ${objects.length} values`);
  });

  await t.test('mutants of generated CRDs, created and applied', async (t) => {
    const tally = { accepted: 0, refused: 0, foreseen: 0, pruned: 0 };
    const [disagreements, missed] = [[], []];
    for (const { definition, object } of generated) {
      const objects = Array.from({ length: MUTANTS }, () => ({
        ...mutate(object, random),
        metadata: object.metadata,
      }));
      for (const write of [create, apply]) {
        const verdicts = await judge(definition, objects, {
          operation: 'install',
          serverSideApply: write === apply,
        });
        const upgrades = await judge(definition, objects, {
          operation: 'upgrade',
          serverSideApply: write === apply,
        });
        for (const [index, { status, json }] of (await Promise.all(objects.map(write))).entries()) {
          const [mutant, verdict] = [objects[index], verdicts[index]];
          const shown = `${write.name} ${JSON.stringify(mutant)}: ${json.message ?? linesOf([verdict])}`;
          const isUndeclared = findingsOf(verdict).some(({ rule }) => rule === 'undeclared-field');
          tally[status < 300 ? 'accepted' : 'refused']++;
          // No stored object excuses what cannot be decoded, and any other wrong type it may.
          const isMistyped = (line) => /^error .*: expected .*, found an? /.test(line);
          if (linesOf([upgrades[index]]).some(isMistyped) && status !== 400 && status !== 500)
            disagreements.push(`false error on an upgrade in ${shown}`);
          if (status >= 300) {
            if (isRefused(verdict) || (write === apply && isUndeclared)) tally.foreseen++;
            else missed.push(shown);
            continue;
          }
          if (isRefused(verdict)) disagreements.push(`false error in ${shown}`);
          const isLost = (path) =>
            valueAt(json, ...path) === undefined &&
            valueAt(mutant, ...path) !== null &&
            !path.includes('metadata');
          if (write !== apply || !keysIn(mutant).some(isLost)) continue;
          tally.pruned++;
          if (!losesFieldsAfterAdmission(defineCrd(definition)))
            disagreements.push(`unwatched loss in ${shown}`);
        }
      }
    }
    t.comment(JSON.stringify(tally));
    for (const line of missed.slice(0, 20)) t.comment(`missed ${line}`);
    t.strictSame(disagreements.slice(0, 5), [], `${disagreements.length} disagreements`);
    t.ok(tally.foreseen >= 0.99 * tally.refused, 'at least 99% of the refusals are foreseen');
    t.ok(tally.refused > tally.accepted / 4 && tally.pruned > 0, 'the cases hold mistakes of both kinds');
  });

  await protect(t, cluster, ['--webhook-configuration=fieldgate', '--maintain-object-rules']);

  await t.test(
    'kubectl cannot apply a field that is pruned below one that keeps unknown fields',
    async (t) => {
      const send = (tls, ...flags) =>
        cluster.send(['apply', '--server-side', ...flags], widget({ tls }, 'v1', 'Gadget'));
      await until(
        'the kind in the webhook',
        async () => (await send({ verfy: true }, '--dry-run=server')).code !== 0,
      );
      t.match(await send({ verfy: true }), {
        code: 1,
        stderr: 'spec.tls.verfy: undeclared field; did you mean "verify"?',
      });
      t.strictSame((await cluster.get('gadgets')).items, []);
      t.match(await send({ verify: true }), { code: 0, stderr: /^$/ });
    },
  );

  await t.test('Helm applies nothing of a release whose custom resource would be refused', async (t) => {
    const install = (spec, version) =>
      cluster.helm(
        ['install', 'shop', cluster.chart({ 'templates/store.yaml': widget(spec, 'v1', 'Store') })],
        version,
      );
    t.match(await install({ size: 2 }), { code: 1, stderr: 'spec.size: broken rule: size must be odd' });
    t.match(await install({ sidecars: null }, '4.2'), {
      code: 1,
      stderr: 'spec.sidecars: expected a list, found null',
    });
    t.strictSame((await cluster.get('stores,secrets')).items, []);
    t.match(
      await install({ sidecars: null }),
      { code: 0, stderr: /^$/ },
      'Helm 3 creates, which drops the null',
    );
  });

  await t.test('a null is denied only where it would replace what is stored', async (t) => {
    const held = { name: 'a', list: ['a'], keyed: ['a'], tls: { verify: true } };
    await cluster.api('POST', pathOf({ kind: 'Shelf' }), widget(held, 'v1', 'Shelf'));
    const [refused, denied] = [[], []];
    for (const field of Object.keys(held)) {
      const object = widget({ [field]: null }, 'v1', 'Shelf');
      const path = `${pathOf(object)}/one?dryRun=All&fieldManager=test&force=true`;
      if ((await cluster.api('PATCH', path, object, 'application/apply-patch+yaml')).status === 422)
        refused.push(field);
      const chart = cluster.chart({ 'templates/shelf.yaml': object });
      const { stderr } = await cluster.helm(
        ['install', field, chart, '--take-ownership', '--force-conflicts'],
        '4.2',
      );
      if (stderr.includes('denied the request')) denied.push(field);
    }
    t.strictSame({ refused, denied }, { refused: ['name', 'list'], denied: ['name', 'list'] });
  });
});
