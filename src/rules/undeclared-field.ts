// A field that the API server will drop.
import { chartsOf } from '../helm/chart-tree.js';
import { isEmpty } from './empty.js';
import { hintForUndeclared } from './hints/undeclared.js';
import type { Inspection, Rule } from './rule.js';

export const undeclaredField: Rule = {
  id: 'undeclared-field',
  level: 'error',
  summary: 'A field that the API server will drop',
  afterValidation: true,
  onUndeclared(report, inspection, at, value) {
    if (inspection.origin.type === 'object' && isEmpty(value)) return;
    const path = [...at];
    report({
      path,
      fault: { type: 'undeclared' },
      fate: 'dropped',
      hint: () => {
        const first = hintForUndeclared(inspection, path, value);
        return mayLackSubchartCrd(inspection) ? { type: 'or-subchart-crds', first } : first;
      },
    });
  },
};

/** A record holds the `crds/` of its own chart, and not those of subcharts. Only the cluster's CRDs have a generation. */
function mayLackSubchartCrd({ kind, origin }: Inspection): boolean {
  if (kind.generation === undefined || origin.type !== 'release' || origin.chartKind(kind)) return false;
  return chartsOf(origin.release).some(({ chart }) => chart === undefined);
}
