// A Helm value that this chart version has no use for. In doubt there is no finding.
import { textOf, type Release } from '../helm/release.js';
import { traceValues } from '../helm/trace-values.js';
import type { Usage } from '../helm/value-usage.js';
import { entriesAt, isObject, parseJson, valueAt, type Json, type JsonObject } from '../manifest/json.js';
import { MAX_DEPTH } from '../manifest/limits.js';
import type { Hint } from './hints/hint.js';
import { nearestName } from './hints/nearest-name.js';
import type { Rule } from './rule.js';

export const unusedValue: Rule = {
  id: 'unused-value',
  level: 'warning',
  summary: 'A Helm value that this chart version has no use for',
  onSet({ origin, reportOnValues }) {
    if (origin.type !== 'release') return;
    const { release } = origin;
    const defaults = release.chart?.values;
    // Most releases set only what the chart has a default for, and then no template needs reading.
    if (!isObject(release.config) || hasDefaults(release.config, defaults)) return;
    const usage = traceValues(release);
    if (usage === undefined) return;
    const schema = parseJson(textOf(release.chart?.schema));

    const visit = (values: JsonObject, path: string[], { whole, handedOn, children }: Usage): void => {
      // With no key of it read by name, there is no telling which keys were meant to work.
      if (whole || children.size === 0 || (handedOn && path.length > 0)) return;
      const declared = valueAt(schema, ...path.flatMap((key) => ['properties', key]));
      const known = new Set([
        ...children.keys(),
        ...[...entriesAt(defaults, ...path), ...entriesAt(declared, 'properties')].map(([key]) => key),
      ]);
      for (const [key, value] of Object.entries(values)) {
        const child = children.get(key);
        if (child !== undefined && isObject(value)) visit(value, [...path, key], child);
        // Null takes a default away, and asks for nothing.
        if (known.has(key) || value === null || isOpenEnded(declared)) continue;
        const near = (): string | undefined => {
          const name = nearestName(key, known);
          return name !== undefined && name.cost <= (usage.handedOn ? 1 : Infinity) ? name.name : undefined;
        };
        // A library chart may read any value, so there only a likely misspelling is certain enough.
        if (usage.handedOn && near() === undefined) continue;
        const hint = (): Hint | undefined => {
          const name = near();
          return name === undefined ? undefined : { type: 'rename', to: name };
        };
        reportOnValues({ path: [...path, key], fault: { type: 'unused' }, fate: 'dropped', hint });
      }
    };
    visit(withoutSubcharts(release.config, release), [], usage);
  },
};

function hasDefaults(values: JsonObject, defaults: Json | undefined, depth = 0): boolean {
  return Object.entries(values).every(([key, value]) => {
    const given = valueAt(defaults, key);
    return (
      given !== undefined && (!isObject(value) || (depth < MAX_DEPTH && hasDefaults(value, given, depth + 1)))
    );
  });
}

// The schema describes keys beyond its `properties`, in ways that are not followed here.
function isOpenEnded(schema: Json | undefined): boolean {
  if (!isObject(schema)) return false;
  const { additionalProperties, patternProperties, $ref, allOf, anyOf, oneOf } = schema;
  return (
    isObject(additionalProperties) || (patternProperties ?? $ref ?? allOf ?? anyOf ?? oneOf) !== undefined
  );
}

// The record holds no subchart's templates. Helm also strikes disabled subcharts from the dependencies.
function withoutSubcharts(config: JsonObject, { chart, manifest = '', hooks }: Release): JsonObject {
  const dependencies = [...(chart?.metadata?.dependencies ?? []), ...(chart?.lock?.dependencies ?? [])];
  const sources = [...manifest.matchAll(/^# Source: (.*)/gm)].map(([, source]) => source);
  const names = new Set([
    'global',
    'tags',
    ...dependencies.flatMap(({ name, alias, condition = '' }) => [
      name,
      alias,
      ...condition.split(',').map((path) => path.trim().split('.')[0]),
    ]),
    ...[...sources, ...(hooks ?? []).map(({ path }) => path)].map(
      (path) => /^[^/]+\/charts\/([^/]+)/.exec(path ?? '')?.[1],
    ),
  ]);
  return Object.fromEntries(
    Object.entries(config).filter(([key, value]) => !names.has(key) && valueAt(value, 'enabled') !== false),
  );
}
