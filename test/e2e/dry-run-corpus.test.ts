import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import t from 'tap';
import { corpusFiles } from '../../tools/corpus.js';
import { HELMS, inParallel } from '../support/deploys.js';
import { needsCluster, needsCorpusCluster } from '../support/needs.js';
import { clusterWithPlugin } from '../support/plugin.js';

const needs = process.env.FIELDGATE_LONG ? needsCorpusCluster : { skip: 'FIELDGATE_LONG is not set' };

// Nothing here serves them, so they are only ever dry-run.
const NEEDS_SERVER = /^kind: (\w+WebhookConfiguration|APIService)$/m;

for (const [at, namespace] of ['default', 'new'].entries())
  t.test(
    `no render of the corpus draws an error where Helm installs it, in the ${namespace} namespace`,
    { ...needs, ...(await needsCluster('helm 4.2')) },
    async (t) => {
      const cluster = await clusterWithPlugin(t);
      // A render may hold template syntax of its own, so the chart gives it as a file.
      const chartOf = (text) =>
        cluster.chart({ 'templates/all.yaml': '{{ .Files.Get "render.yaml" }}', 'render.yaml': text });
      await cluster.namespace('default');
      const runs = corpusFiles('rendered').map((file, index) => {
        const text = readFileSync(file, 'utf8').replace(
          /namespace: "?default"?$/gm,
          `namespace: ${namespace}`,
        );
        const flags = [`--namespace=${namespace}`, '--create-namespace'];
        return { file, text, flags, version: HELMS[(index + at) % HELMS.length] };
      });
      const results = await inParallel(
        runs,
        async (run) => {
          const args = ['install', 'shop', chartOf(run.text), '--output=json', ...run.flags];
          return { ...run, ...(await cluster.plugin(args, run.version)) };
        },
        2,
      );
      const reported = results.filter(({ stdout }) => stdout !== '');
      const failed = reported.filter(({ code }) => code !== 0);
      t.comment(
        `${runs.length} runs: Helm's own dry run stopped ${runs.length - reported.length}, and the plugin ${failed.length}`,
      );
      t.strictSame(
        results
          .filter(({ stdout, stderr }) => stdout === '' && !/^Error: INSTALLATION FAILED/m.test(stderr))
          .map(({ stderr }) => stderr),
        [],
      );

      cluster.audit(t);

      // An undeclared field is an error though Helm 3 drops it and goes on.
      const isForeseen = ({ level, rule }) => level === 'error' && rule !== 'undeclared-field';
      for (const { file, text, flags, version, stdout, code } of failed) {
        const { findings, unchecked } = JSON.parse(stdout);
        t.comment(
          `${basename(file)}: ${[...new Set(findings.filter(({ level }) => level === 'error').map(({ rule }) => rule))].join()}`,
        );
        if (code === 1 && !findings.some(isForeseen)) continue;
        const documents = text.split(/^(?=---$)/m);
        const chart = chartOf(documents.filter((one) => !NEEDS_SERVER.test(one)).join(''));
        const real = await cluster.helm(['install', 'shop', chart, '--timeout=20s', ...flags], version);
        t.comment(`Helm ${version}: ${real.stderr.slice(-300)}`);
        t.not(real.code, 0, `Helm ${version} fails on ${basename(file)} too`, {
          flags,
          found: findings.filter(isForeseen),
          unchecked,
        });
        await cluster.helm(['uninstall', 'shop', '--no-hooks', flags[0]], version);
      }
    },
  );
