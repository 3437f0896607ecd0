import { apiVersionOf, type TypeName } from '../../manifest/manifest.js';
import { builtinKinds } from '../../schema/bundled.js';
import { servedVersions, type KindDefinition } from '../../schema/kind.js';
import { withSubcharts, type LoadedChart } from './chart.js';

const ASKED_FOR = /"([a-z0-9-]+\.[a-z0-9.-]+)\/(v\d\w*)(?:\/([A-Z]\w*)|\/%s)?"/g;
const KIND = /[Kk]ind\b(?:"?: *"?|[^"\n]{0,80}")([A-Z]\w*)/g;

export type FindKind = (type: TypeName) => Promise<KindDefinition | undefined>;

/** What Helm would learn from the cluster. Without it, charts fall back to APIs that were removed. */
export async function builtinCapabilities(find: FindKind): Promise<string[]> {
  const found = await Promise.all(builtinKinds().map((kind) => find({ ...kind, version: 'v1' })));
  const kinds = found.filter((kind) => kind !== undefined);
  const version = kinds.find(({ server }) => server !== undefined)?.server?.version;
  const types = kinds.flatMap((kind) => servedVersions(kind).map((served) => ({ ...kind, version: served })));
  return [...(version === undefined ? [] : [`--kube-version=${version}.0`]), ...flagsOf(types)];
}

/**
 * The custom APIs that a chart's templates look up in `.Capabilities.APIVersions`. For a group and version with no
 * kind it gives an empty kind, and each kind that the same file names.
 */
export function askedBy(chart: LoadedChart): TypeName[] {
  const texts = withSubcharts(chart).flatMap(({ files }) =>
    [...files]
      .filter(([name, { content }]) => name.startsWith('templates/') && content.includes('APIVersions'))
      .map(([, { content }]) => content.toString()),
  );
  return texts.flatMap((text) => {
    const named = new Set([...text.matchAll(KIND)].map(([, kind = '']) => kind));
    return [...text.matchAll(ASKED_FOR)].flatMap(([, group = '', version = '', kind]) =>
      (kind === undefined ? ['', ...named] : [kind]).map((name) => ({ group, version, kind: name })),
    );
  });
}

/**
 * Helm's flags for the APIs of `askedBy`: `known` for those that have a CRD here, `asked` for the rest. Only these are
 * looked up, so that no other CRD need be read. An empty kind is also tried as each kind that the values name.
 */
export async function customCapabilities(
  inChart: readonly TypeName[],
  values: string,
  find: FindKind,
): Promise<{ known: string[]; asked: string[] }> {
  const given = new Set([...values.matchAll(KIND)].map(([, kind = '']) => kind));
  const asked = inChart.flatMap((type) =>
    type.kind === '' ? [type, ...[...given].map((kind) => ({ ...type, kind }))] : [type],
  );
  const known: TypeName[] = [];
  const unknown: TypeName[] = [];
  for (const type of asked) {
    const kind = type.kind === '' ? undefined : await find(type);
    if (kind === undefined) unknown.push(type);
    else if (kind.source !== 'builtin' && servedVersions(kind).includes(type.version)) known.push(type);
  }
  return { known: flagsOf(known), asked: flagsOf(unknown) };
}

function flagsOf(types: readonly TypeName[]): string[] {
  const names = types.flatMap(({ group, version, kind }) => {
    const apiVersion = apiVersionOf(group, version);
    return kind === '' ? [apiVersion] : [apiVersion, `${apiVersion}/${kind}`];
  });
  return names.length === 0 ? [] : [`--api-versions=${[...new Set(names)].join(',')}`];
}
