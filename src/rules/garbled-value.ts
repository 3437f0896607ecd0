// What rendering made of a value, or YAML of a key, is stored in place of what the author meant.
import { garbleIn, type Garble } from '../templates/garble.js';
import { textOf } from '../helm/release.js';
import type { Json } from '../manifest/json.js';
import { MAX_DEPTH } from '../manifest/limits.js';
import type { Manifest } from '../manifest/manifest.js';
import { isCrd } from '../schema/crd.js';
import type { Origin } from './origin.js';
import type { Report } from './problem.js';
import type { Rule } from './rule.js';

const WHAT: Record<Garble['kind'], string> = {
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
  const isSecret = manifest.apiVersion === 'v1' && manifest.type.kind === 'Secret';
  const path: (string | number)[] = [];

  const enter = (step: string | number, child: Json | undefined): void => {
    path.push(step);
    visit(child);
    path.pop();
  };
  const visit = (value: Json | undefined): void => {
    if (typeof value === 'string') {
      const text = isSecret && path[0] === 'data' ? textOf(value) : value;
      const found = garbleIn(text);
      if (found.length === 0) return;
      // Where the chart is not at hand, a script or a dashboard may well hold such text on purpose.
      const isUnsure = !hasChart(manifest, origin) && /\n.|\{\{/.test(text);
      const garble = found.find(
        (one) => (!isUnsure || one.kind === 'verb') && !(origin.type === 'release' && origin.isOwnText(one)),
      );
      if (garble === undefined) return;
      report({ path: [...path], fault: { type: 'garbled', what: WHAT[garble.kind] }, fate: 'dropped' });
    } else if (typeof value === 'object' && value !== null && path.length < MAX_DEPTH) {
      if (Array.isArray(value)) for (let index = 0; index < value.length; index++) enter(index, value[index]);
      else for (const key in value) enter(key, value[key]);
    }
  };
  visit(manifest.object);
}

function hasChart({ place }: Manifest, origin: Origin): boolean {
  if (origin.type !== 'release') return false;
  return origin.release.chart?.subcharts !== undefined || !/^[^/]*\/charts\//.test(place.template ?? '');
}
