import { apiVersionOf, type TypeName } from '../../manifest/manifest.js';
import { builtinKinds } from '../../schema/bundled.js';
import { servedVersions, type KindDefinition } from '../../schema/kind.js';
import { withSubcharts, type LoadedChart } from './chart.js';

const ASKED_FOR = /"([a-z0-9-]+\.[a-z0-9.-]+)\/(v\d\w*)(?:\/([A-Z]\w*))?"/g;
const KIND = /^kind: *"?([A-Z]\w*)/gm;

export type FindKind = (type: TypeName) => Promise<KindDefinition | undefined>;

/** What Helm would learn from the cluster. Without it, charts fall back to APIs that were removed. */
export async function builtinCapabilities(find: FindKind): Promise<string[]> {
  const found = await Promise.all(builtinKinds().map((kind) => find({ ...kind, version: 'v1' })));
  const kinds = found.filter((kind) => kind !== undefined);
  const version = kinds.find(({ server }) => server !== undefined)?.server?.version;
  const types = kinds.flatMap((kind) => servedVersions(kind).map((served) => ({ ...kind, version: served })));
  return [...(version === undefined ? [] : [`--kube-version=${version}.0`]), ...flagsOf(types)];
}

/** Only the custom kinds that a chart asks after are looked up, so that no other CRD need be read. */
export async function customCapabilities(
  chart: LoadedChart,
  find: FindKind,
): Promise<{ known: string[]; asked: string[] }> {
  const texts = withSubcharts(chart).flatMap(({ files }) =>
    [...files]
      .filter(([name, { content }]) => name.startsWith('templates/') && content.includes('APIVersions'))
      .map(([, { content }]) => content.toString()),
  );
  const asked = texts.flatMap((text) => {
    const written = [...text.matchAll(KIND)].map(([, kind = '']) => kind);
    return [...text.matchAll(ASKED_FOR)].flatMap(([, group = '', version = '', kind]) =>
      (kind === undefined ? ['', ...written] : [kind]).map((name) => ({ group, version, kind: name })),
    );
  });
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
