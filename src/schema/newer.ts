// Kubernetes moves on between releases of fieldgate. What it has gained since is no mistake.
import { groupKindOf } from '../manifest/manifest.js';
import type { Path } from '../manifest/path.js';
import type { Kind } from './kind.js';
import { schemaAt } from './schema.js';

/** What a newer Kubernetes has and the newest bundled version lacks. `npm run schemas` writes it. */
export interface Newer {
  version: string;
  /** The API versions, by group and kind. */
  apis: Record<string, string[] | undefined>;
  /** By OpenAPI component. */
  fields: Record<string, string[] | undefined>;
}

/** The newer Kubernetes that has this version of a kind, if the one at hand does not. */
export function newerWithApi(kind: Kind, version: string): string | undefined {
  const newer = kind.server?.newer;
  return newer?.apis[groupKindOf(kind)]?.includes(version) ? newer.version : undefined;
}

/** The newer Kubernetes that declares the field at a path, if the one at hand does not. */
export function newerWithField(kind: Kind, version: string, path: Path): string | undefined {
  const newer = kind.server?.newer;
  const root = newer && kind.schemaOf(version);
  const parent = root && schemaAt(root, path.slice(0, -1));
  if (typeof parent !== 'object' || parent.name === undefined) return undefined;
  return newer?.fields[parent.name]?.includes(String(path.at(-1))) ? newer.version : undefined;
}
