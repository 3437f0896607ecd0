// Finds the template's line and the value that a field of a rendered manifest came from. In doubt it gives neither.
import { valueAt, type JsonObject } from '../manifest/json.js';
import { LimitError } from '../manifest/limits.js';
import type { Manifest, Written } from '../manifest/manifest.js';
import { memoise } from '../manifest/memoise.js';
import type { Path } from '../manifest/path.js';
import { chartsOf, type ChartNode } from '../helm/chart-tree.js';
import { gives, keysIn, routesTo, type Routes } from './key-routes.js';
import { is, type Printout } from '../templates/operand.js';
import { textOf, type Release } from '../helm/release.js';
import { templateKeys, type Blank } from '../templates/template-keys.js';
import type { TemplateLine } from '../templates/template-syntax.js';
import { traceValues } from '../templates/trace-values.js';
import { Flow } from '../templates/value-flow.js';
import { bestOf, valueSources, type ValueSource, type ValueSources } from './value-sources.js';
import { defaultsOf, hasTooManyValues, nodesOf } from '../templates/value-tree.js';

/** With `isKey` the fault is in the key, so the source of its value is not looked for. */
export type WhereWritten = (manifest: Manifest, path: Path, isKey?: boolean) => Written | undefined;

interface FieldSource {
  source?: TemplateLine;
  value?: ValueSource;
}

/** Reads nothing before it is first asked. Once a release has taken too many steps, it finds no more. */
export function whereWritten(release: Release): WhereWritten {
  let search: ReturnType<typeof searcher> | undefined;
  return (manifest, path, isKey = false) => {
    // A missing field is located at the nearest map that is there.
    const end = path.findIndex((_, at) => valueAt(manifest.object, ...path.slice(0, at + 1)) === undefined);
    const present = end < 0 ? path : path.slice(0, end);
    if (present.length === 0) return undefined;
    try {
      return toWritten((search ??= searcher(release))(manifest, present, isKey), manifest);
    } catch (error) {
      if (error instanceof LimitError) return undefined;
      throw error;
    }
  };
}

function toWritten({ source, value }: FieldSource, { place }: Manifest): Written | undefined {
  const written: Written = {};
  if (source !== undefined) written.templateLine = source.line;
  if (source !== undefined && source.template !== place.template) written.template = source.template;
  if (value !== undefined) written[value.isGiven ? 'valuesPath' : 'defaultsPath'] = value.path;
  return (source ?? value) && written;
}

function searcher(release: Release): (manifest: Manifest, path: Path, isKey: boolean) => FieldSource {
  const charts = chartsOf(release);
  if (hasTooManyValues(release, charts)) return () => ({});
  const [config, defaults] = [release.config ?? {}, defaultsOf(charts)];
  const outputs = traceValues(release, charts, defaults)?.outputs;
  const flow = new Flow();
  const values = valueSources(flow, config, defaults);
  const documentsOf = memoise((template: string) => {
    const output = outputs?.get(template);
    return output === undefined ? [] : templateKeys(flow, template, output);
  });
  const linesOf = memoise((template: string) =>
    keyLines(flow, outputs?.get(template) ?? asText(charts, template)),
  );
  const keyCountsOf = memoise(({ object }: Manifest) => {
    const counts = new Map<unknown, number>();
    for (const { step } of nodesOf(object)) counts.set(step, (counts.get(step) ?? 0) + 1);
    return counts;
  });

  return (manifest, path, isKey) => {
    const { object, place } = manifest;
    const template = place.template ?? '';
    const routes = routesTo(flow, documentsOf(template), manifest, path);
    const found = alongRoutes(routes, values, object, path, isKey);
    if (found !== undefined) return found;

    // The template is a subchart's, or its shape hides the field. A key that stands only once is still found.
    const key = String(path.at(-1));
    const lines = linesOf(template).get(key) ?? [];
    const section = /^[^/]*\/charts\/([^/]+)/.exec(template)?.slice(1) ?? [];
    const given = values.givenIn(section, object, path, isKey);
    if (lines.length === 0) return { value: bestOf(given) };
    flow.spend(lines.length);
    return given.length === 0 && keyCountsOf(manifest).get(key) === 1 ? { source: onlyOf(lines) } : {};
  };
}

/** Gives nothing if no route leads to the field, and no place if several do. */
function alongRoutes(
  { lines, around, computed }: Routes,
  values: ValueSources,
  object: JsonObject,
  path: Path,
  isKey: boolean,
): FieldSource | undefined {
  const printedBy = (
    { operands, source }: Blank,
    depth: number,
  ): (ValueSource & { source: TemplateLine })[] =>
    values.printedBy(operands, object, path, depth).map((value) => ({ ...value, source }));
  const actual = valueAt(object, ...path);
  const fitting = lines.filter((line) => gives(line, actual) !== false);

  // The field came with a map or list of the values, key and all.
  const copies = [
    ...around.flatMap((blank) => printedBy(blank, blank.depth)),
    ...computed
      .flatMap((blank) => printedBy(blank, path.length))
      .filter((copy) => copy.path.at(-1) === path.at(-1)),
  ];
  const copy = bestOf(copies);
  if (copy !== undefined)
    return fitting.length === 0 || copy.isGiven ? { source: copy.source, value: copy } : {};
  if (lines.length === 0) return copies.length === 0 ? undefined : { source: onlyOf(copies.map(sourceOf)) };

  // The template spells out the key, and the value may still come from the values.
  const spelt = fitting.length > 0 ? fitting : lines;
  const literal = spelt.filter((line) => gives(line, actual) === true);
  const filled = spelt.flatMap(({ blanks, source }) =>
    blanks.flatMap((blank) => printedBy({ ...blank, source }, path.length)),
  );
  return {
    source: onlyOf(spelt.map(sourceOf)) ?? onlyOf([...literal, ...filled].map(sourceOf)),
    value: isKey || literal.length > 0 ? undefined : bestOf(filled),
  };
}

function sourceOf({ source }: { source: TemplateLine }): TemplateLine {
  return source;
}

function onlyOf(sources: readonly TemplateLine[]): TemplateLine | undefined {
  const [first] = sources;
  return sources.every(({ template, line }) => template === first?.template && line === first.line)
    ? first
    : undefined;
}

/** A template that could not be followed can still be searched. */
function asText(charts: readonly ChartNode[], template: string): Printout {
  const files = charts.flatMap(
    ({ chart, folder }) => chart?.templates?.filter(({ name }) => `${folder}/${name}` === template) ?? [],
  );
  const pieces = files.map(
    ({ data }) => ({ keyword: 'text', template, line: 1, text: textOf(data) }) as const,
  );
  return { type: 'output', pieces, indent: 0 };
}

/** The lines on which each key stands, in a template and in those that it includes, however they are put together. */
function keyLines(flow: Flow, output: Printout): Map<string, TemplateLine[]> {
  const lines = new Map<string, TemplateLine[]>();
  const reached = flow.reach([output], (operand) => (is('context')(operand) ? [] : flow.partsOf(operand)));
  const pieces = new Set([...reached].filter(is('output')).flatMap((inner) => flow.piecesIn(inner)));
  for (const piece of pieces) {
    if (piece.keyword !== 'text') continue;
    flow.spend(piece.text.length >> 2);
    for (const [at, text] of piece.text.split('\n').entries()) {
      for (const key of keysIn(text)) {
        lines.getOrInsert(key, []).push({ template: piece.template, line: piece.line + at });
      }
    }
  }
  return lines;
}
