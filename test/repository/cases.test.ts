// The small repositories of the shared cases. The first line of each says what it shows.
import { cpSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { CORPUS } from '../../tools/corpus.js';
import { needsCorpus, needsPrograms } from '../support/needs.js';
import { repository } from '../support/repository.js';

const NODE_PORT = 'web/values.yaml:1 error broken-rule';

/** The exit status, the number of objects checked, and each finding or gap but those of kinds with no schema. */
const EXPECTED = {
  'argo-directory-exclude': [0, 1],
  'argo-hydrator': [1, 2, NODE_PORT],
  'argo-kube-version': [0, 1],
  'argo-source-file': [1, 2, NODE_PORT],
  'far-from-kustomization': [1, 2, 'other/deep/web.yaml:6 error invalid-value'],
  'flux-literal': [0, 3],
  'flux-no-variables': [1, 1, 'app/d.yaml:5 error wrong-type'],
  'flux-patch-before-replacements': [0, 2],
  'flux-path-variable': [0, 1],
  'flux-substitution': [0, 1, 'app/d.yaml:5 warning undefined-variable'],
  'flux-target-path-order': [0, 3],
  'flux-values-files': [0, 2],
  'kustomize-values-merge': [0, 1],
  'manifest-in-templates': [1, 1, 'templates/alerts.yaml:5 error undeclared-field'],
  'patch-no-target': [0, 1, 'kustomization.yaml:6 warning unused-patch'],
  'placeholder-release-name': [0, 1, 'templates/cronjob.yaml:4 warning invalid-value'],
  'shell-default-emptied': [0, 2],
  'shell-variable-hides-error': [1, 2, 'all.yaml:26 error broken-rule'],
  'sibling-dependency': [0, 0],
  'unnamed-missing-file': [2, 0, 'app.yaml:8 values-prod.yaml: no such file or directory'],
  'unrelated-hint': [0, 1, 'values.yaml:2 warning unused-value'],
};

const needs = CORPUS ? await needsPrograms('helm', 'kustomize') : needsCorpus;

t.test('each repository gets the verdict of the tool that deploys it', needs, async (t) => {
  const cases = join(CORPUS, '../cases/gitops');
  t.strictSame(readdirSync(cases).sort(), Object.keys(EXPECTED));
  for (const [name, expected] of Object.entries(EXPECTED)) {
    const { report, cwd } = await repository(t, {});
    cpSync(join(cases, name), cwd, { recursive: true });
    const [code, ...lines] = await report('. --ignore-missing-schemas --output json');
    const { findings, unchecked, summary } = JSON.parse(lines.slice(0, lines.lastIndexOf('}') + 1).join(''));
    const told = [
      ...findings.map(({ file, line, level, rule }) => `${file}:${line} ${level} ${rule}`),
      ...unchecked
        .filter(({ cause }) => cause !== 'no-schema')
        .map(({ file, line, reason }) => `${file}:${line} ${reason}`),
    ];
    t.strictSame([code, summary.checked, ...told], expected, name);
    if (name === 'unrelated-hint') t.equal(findings[0].hint, null);
  }
});
