// A false or 0 that the user gave, and that a template's `default` replaces.
import type { ChartNode } from '../../helm/chart-tree.js';
import type { Release } from '../../helm/release.js';
import { valueAt, type Json } from '../../manifest/json.js';
import type { Path } from '../../manifest/path.js';
import { replacementsIn } from '../../templates/replay.js';
import type { TemplateLine } from '../../templates/template-syntax.js';
import { traceValues } from '../../templates/trace-values.js';
import { mergeValues, nodesOf, pathOf } from '../../templates/value-tree.js';

/** Throws a LimitError. */
export function replacedValues(
  release: Release,
  charts: readonly ChartNode[],
  defaults: Json,
): { path: Path; at: TemplateLine }[] {
  const config = release.config ?? {};
  if (!nodesOf(config).some(({ value }) => value === false || value === 0)) return [];
  const traced = traceValues(release, charts, defaults);
  if (traced === undefined) return [];
  const isRendered = templatesRendered(release);
  const outputs = [...traced.outputs].flatMap(([name, output]) => (isRendered(name) ? [output] : []));

  return replacementsIn(traced, outputs, mergeValues(defaults, config)).flatMap(({ node, by, at }) => {
    const path = pathOf(node);
    const { value } = node;
    // Where the chart's own default is 0, or a false that inherits from another value, it is meant as "not set".
    const meansUnset = valueAt(defaults, ...path) === value && (value === 0 || by.node !== undefined);
    return valueAt(config, ...path) === value && !meansUnset && isOfOneKind(value, by.value)
      ? [{ path, at }]
      : [];
  });
}

/** `existingSecret: false`, which gives way to a name, does mean "none". */
function isOfOneKind(value: Json, replacement: Json | undefined): boolean {
  if (value === false) return replacement === true || replacement === 'true';
  return typeof replacement === 'number' || (typeof replacement === 'string' && /^-?[1-9]/.test(replacement));
}

/** A post-renderer may have taken out the comments that name the templates. */
function templatesRendered({ manifest = '', hooks }: Release): (template: string) => boolean {
  const named = [...manifest.matchAll(/^# Source: (.*)/gm)].map(([, template]) => template);
  if (named.length === 0 && /^kind:/m.test(manifest)) return (template) => !template.endsWith('NOTES.txt');
  const rendered = new Set([...named, ...(hooks ?? []).map(({ path }) => path)]);
  return (template) => rendered.has(template);
}
