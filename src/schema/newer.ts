// The default version stands in for a cluster of any version, so what Kubernetes has gained since is no mistake.
// Each function gives the first version that has the thing, and nothing where the cluster's version is known.
import { groupKindOf, type TypeName } from '../manifest/manifest.js';
import type { Path } from '../manifest/path.js';
import type { Kind, Newer } from './kind.js';
import { LATER_VERSIONS, type LaterVersion } from './later-versions.js';
import { schemaAt } from './schema.js';

function firstWith({ server }: Kind, has: (later: LaterVersion) => unknown): string | undefined {
  return server?.newer && LATER_VERSIONS.find(has)?.version;
}

export function newerApisOf(
  kind: Pick<TypeName, 'group' | 'kind'>,
  newer: Newer,
): [apiVersion: string, kubeVersion: string][] {
  const name = groupKindOf(kind);
  const stable = LATER_VERSIONS.filter(({ kinds }) => kinds.some((other) => groupKindOf(other) === name));
  return [
    ...stable.map(({ version }): [string, string] => ['v1', version]),
    ...(newer.apis[name] ?? []).map((apiVersion): [string, string] => [apiVersion, newer.version]),
  ];
}

export function newerWithApi(kind: Kind, version: string): string | undefined {
  const newer = kind.server?.newer;
  return newer && newerApisOf(kind, newer).find(([apiVersion]) => apiVersion === version)?.[1];
}

export function newerWithField(kind: Kind, version: string, path: Path): string | undefined {
  const newer = kind.server?.newer;
  const root = newer && kind.schemaOf(version);
  const parent = root && schemaAt(root, path.slice(0, -1));
  if (typeof parent !== 'object' || parent.name === undefined) return undefined;
  const { name } = parent;
  const field = String(path.at(-1));
  return (
    firstWith(kind, ({ fields }) => Object.hasOwn(fields[name] ?? {}, field)) ??
    (newer?.fields[name]?.includes(field) ? newer.version : undefined)
  );
}

export function newerWithValue(
  kind: Kind,
  component: string,
  field: string,
  value: string,
): string | undefined {
  return firstWith(kind, ({ values }) => values[component]?.[field]?.includes(value));
}

/** Where the gate is on by default. */
export function newerWithGate(kind: Kind, gate: string): string | undefined {
  return firstWith(kind, ({ gates }) => gates[gate]);
}
