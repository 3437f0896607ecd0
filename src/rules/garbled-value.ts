// What rendering made of a value, or YAML of a key, is stored in place of what the author meant.
import { garbleIn, visitTexts, type GarbleKind } from '../templates/garble.js';
import type { Manifest } from '../manifest/manifest.js';
import { isCrd } from '../schema/crd.js';
import type { Origin } from './origin.js';
import type { Report } from './problem.js';
import type { Rule } from './rule.js';

const WHAT: Record<GarbleKind, string> = {
  verb: 'printf was given nothing, or a value of another type',
  nothing: 'a template printed a value that is not set',
  map: 'a template printed a map where it expects text',
  exponent: 'a template printed a large integer with an exponent; put the number in quotes',
};

export const garbledValue: Rule = {
  id: 'garbled-value',
  level: 'warning',
  summary: 'A value that rendering garbled, or a key that YAML turns into a boolean',
  afterValidation: true,
  onManifest: (report, { manifest, origin }) => reportGarble(report, manifest, origin),
};

function reportGarble(report: Report, manifest: Manifest, origin: Origin): void {
  // The object itself holds what others wrote too, and a CRD's descriptions speak of Go.
  if (origin.type === 'object' || (origin.type === 'annotation' && origin.byHelm) || isCrd(manifest)) return;
  for (const key of manifest.booleanKeys ?? []) {
    const fault = { type: 'garbled', what: 'YAML reads a key such as y, no or on as a boolean' } as const;
    report({ path: key, fault, fate: 'dropped', hint: () => ({ type: 'quote' }) });
  }
  visitTexts(manifest, (text, path) => {
    const garble = garbleIn(text).find(
      (one) =>
        (one.kind === 'verb' || !mayHoldOnPurpose(text, manifest, origin)) &&
        !(origin.type === 'release' && origin.isOwnText(one)),
    );
    if (garble === undefined) return;
    report({ path: [...path], fault: { type: 'garbled', what: WHAT[garble.kind] }, fate: 'dropped' });
  });
}

/** Where the chart is not at hand to tell, a script or a dashboard may well hold Go's words on purpose. */
export function mayHoldOnPurpose(text: string, manifest: Manifest, origin: Origin): boolean {
  return !hasChart(manifest, origin) && /\n.|\{\{/.test(text);
}

function hasChart({ place }: Manifest, origin: Origin): boolean {
  if (origin.type !== 'release') return false;
  return origin.release.chart?.subcharts !== undefined || !/^[^/]*\/charts\//.test(place.template ?? '');
}
