// Kustomize renders a chart that is on disk, whichever version `helmCharts` asks for.
import type { Rule } from './rule.js';

export const wrongChartVersion: Rule = {
  id: 'wrong-chart-version',
  level: 'error',
  summary: 'A kustomization asks for one version of a chart, and another is rendered',
  onSet({ origin, reportOnValues }) {
    if (origin.type !== 'release' || origin.wantedVersion === undefined) return;
    const rendered = origin.release.chart?.metadata?.version ?? '';
    if (rendered === origin.wantedVersion) return;
    const fault = { type: 'wrong-chart-version', wanted: origin.wantedVersion, rendered } as const;
    reportOnValues({ path: [], fault, fate: 'dropped' });
  },
};
