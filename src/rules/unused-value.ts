// A Helm value that this chart version has no use for. In doubt there is no finding.
import type { Hint } from './hints/hint.js';
import type { Rule } from './rule.js';
import { judgeValues, type Obstacle } from './values/judge-values.js';

const OBSTACLES: Record<Obstacle, string> = {
  subchart: 'a subchart may read it, and its templates are not at hand',
  'switched-off': 'it may be for a subchart that is switched off',
  computed: 'a template may read it by a name that it computes',
  size: 'the values are too many to follow',
  library: 'a library chart may read it, and its templates are not at hand',
  templates: "the chart's templates could not be followed",
  printed: 'the chart takes all of its values whole',
};

const ESCAPE_COMMA: Hint = {
  type: 'advice',
  text: 'the key is hidden, since it may be a piece of a value; in --set, put a backslash before a comma',
};

export const unusedValue: Rule = {
  id: 'unused-value',
  level: 'warning',
  summary: 'A Helm value that this chart version has no use for',
  onSet({ origin, reportOnValues, passOver }) {
    if (origin.type !== 'release') return;
    const { unused, unfollowed } = judgeValues(origin.release, origin.forAuthor);
    for (const { path, isDefault, isSplitOff, hint } of unused) {
      const masked = isSplitOff ? { splitOffAt: 0, hint: () => ESCAPE_COMMA } : { hint };
      reportOnValues({ path, fault: { type: 'unused', isDefault }, fate: 'dropped', ...masked });
    }
    for (const { path, obstacle } of unfollowed) passOver(path, OBSTACLES[obstacle]);
  },
};
