import { isObject, parseJson, stringAt, type Json } from '../../manifest/json.js';
import { MAX_DEPTH } from '../../manifest/limits.js';
import { CHART_FILE, readChartFile, REQUIREMENTS_FILE, SCHEMA_FILE, type LoadedChart } from './chart.js';

const REFERENCE = /^\$(ref|dynamicRef|recursiveRef|schema|id)$|^id$/;
const KNOWN_DRAFT = /^https?:\/\/json-schema\.org\/(draft-0[467]|draft\/(2019-09|2020-12))\/schema#?$/;

/** The files that Helm is given for a chart. */
export function* copyOf(
  chart: LoadedChart,
  withSchemas: boolean,
  prefix = '',
): Generator<[string, string | Buffer]> {
  for (const [name, { content }] of chart.files) {
    if (name === SCHEMA_FILE) {
      const schema = withSchemas ? closedSchema(content) : undefined;
      if (schema !== undefined) yield [prefix + name, schema];
    } else if (chart.missing.size > 0 && (name === CHART_FILE || name === REQUIREMENTS_FILE)) {
      yield [prefix + name, withoutMissing(chart, name)];
    } else {
      yield [prefix + name, content];
    }
  }
  for (const [index, subchart] of chart.subcharts.entries())
    yield* copyOf(subchart, withSchemas, `${prefix}charts/${index}/`);
}

function withoutMissing(chart: LoadedChart, name: string): string {
  const content = readChartFile(chart, name)?.value;
  const dependencies = chart.dependencies.filter(
    (entry) => !chart.missing.has(stringAt(entry, 'name') ?? ''),
  );
  return JSON.stringify({ ...(isObject(content) ? content : {}), dependencies });
}

/** Helm would fetch or read what a schema refers to. Such a schema is left out whole, since a part of it may refuse more. */
function closedSchema(content: Buffer): string | undefined {
  const parsed = parseJson(content.toString());
  if (!isObject(parsed)) return undefined;
  const draft = KNOWN_DRAFT.test(stringAt(parsed, '$schema') ?? '') ? parsed.$schema : undefined;
  const schema = { ...parsed, $schema: draft, $id: undefined, id: undefined };
  return isClosed(schema, 0) ? JSON.stringify(schema) : undefined;
}

function isClosed(value: Json | undefined, depth: number): boolean {
  if (typeof value !== 'object' || value === null) return true;
  return (
    depth < MAX_DEPTH &&
    Object.entries(value).every(([key, child]) =>
      typeof child === 'string' && REFERENCE.test(key)
        ? child.startsWith('#') || (key === '$schema' && KNOWN_DRAFT.test(child))
        : isClosed(child, depth + 1),
    )
  );
}
