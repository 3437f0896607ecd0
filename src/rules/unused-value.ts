// A Helm value that this chart version has no use for. In doubt there is no finding.
import type { Rule } from './rule.js';
import { judgeValues, type Obstacle } from './values/judge-values.js';

const OBSTACLES: Record<Obstacle, string> = {
  subchart: "a subchart may read it, and the release holds no subchart's templates",
  library: 'a library chart may read it, and the release does not hold its templates',
  templates: "the chart's templates could not be followed",
  printed: 'the chart takes all of its values whole',
};

export const unusedValue: Rule = {
  id: 'unused-value',
  level: 'warning',
  summary: 'A Helm value that this chart version has no use for',
  onSet({ origin, reportOnValues, passOver }) {
    if (origin.type !== 'release') return;
    const { unused, unfollowed } = judgeValues(origin.release, origin.forAuthor);
    for (const { path, isDefault, hint } of unused) {
      reportOnValues({ path, fault: { type: 'unused', isDefault }, fate: 'dropped', hint });
    }
    for (const { path, obstacle } of unfollowed) passOver(path, OBSTACLES[obstacle]);
  },
};
