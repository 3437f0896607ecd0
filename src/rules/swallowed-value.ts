// A Helm value that a template reads and loses. The release deploys, with something else in its place.
import { chartsOf } from '../helm/chart-tree.js';
import { LimitError } from '../manifest/limits.js';
import type { Path } from '../manifest/path.js';
import { isCrd } from '../schema/crd.js';
import { errorTextsIn, visitTexts } from '../templates/garble.js';
import { defaultsOf, hasTooManyValues, isBlank, mergeValues } from '../templates/value-tree.js';
import type { Hint } from './hints/hint.js';
import { mayHoldOnPurpose } from './garbled-value.js';
import type { Rule } from './rule.js';
import { replacedValues } from './values/replaced-values.js';
import { respeltNumbers } from './values/respelt-numbers.js';

const QUOTE: Hint = { type: 'quote' };
const MEND_CHART: Hint = { type: 'advice', text: 'the chart should test for it with hasKey' };

export const swallowedValue: Rule = {
  id: 'swallowed-value',
  level: 'warning',
  summary: 'A Helm value that a template reads and loses',

  onManifest(report, { manifest, origin }) {
    if ((origin.type !== 'release' && manifest.place.template === undefined) || isCrd(manifest)) return;
    visitTexts(manifest, (text, path) => {
      const found = errorTextsIn(text).find(
        (error) => !(origin.type === 'release' && origin.isOwnText(error)),
      );
      if (found === undefined || mayHoldOnPurpose(text, manifest, origin)) return;
      const what = `${found.from} failed, and the text of its error is stored here`;
      report({ path: [...path], fault: { type: 'swallowed', what }, fate: 'dropped' });
    });
  },

  onSet({ origin, reportOnValues, passOver }) {
    if (origin.type !== 'release') return;
    const { release, forAuthor } = origin;
    const config = release.config ?? {};
    if (isBlank(config) && !forAuthor) return;
    const charts = chartsOf(release);
    // `unused-value` says so.
    if (hasTooManyValues(release, charts)) return;
    const defaults = defaultsOf(charts);
    const report = (path: Path, what: string, hint: Hint): void =>
      reportOnValues({ path, fault: { type: 'swallowed', what }, fate: 'dropped', hint: () => hint });

    const written = forAuthor ? mergeValues(release.chart?.values, config) : config;
    for (const { path, isCertain } of respeltNumbers(release, written, defaults)) {
      if (isCertain) report(path, 'YAML reads it as a number, which is printed with other digits', QUOTE);
      else report(path, 'YAML reads it as a number, which would lose a final zero', QUOTE);
    }
    try {
      for (const { path, at } of replacedValues(release, charts, defaults))
        report(
          path,
          `"default" takes it for empty and replaces it, at ${at.template}:${at.line}`,
          MEND_CHART,
        );
    } catch (error) {
      if (!(error instanceof LimitError)) throw error;
      passOver([], 'the templates take too many steps to see whether "default" replaces a value');
    }
  },
};
