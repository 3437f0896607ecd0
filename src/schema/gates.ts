import type { Path } from '../manifest/path.js';
import { GATED_FIELDS, type GatedField } from './gated-fields.js';
import type { Kind } from './kind.js';
import { childSchema, type Schema } from './schema.js';

/** Whether each feature gate is on. A gate that a server does not list has become part of Kubernetes. */
export type Gates = Record<string, boolean>;

const METRIC = 'kubernetes_feature_enabled{';

/** Reads the API server's `/metrics` no further than its gates. Gives nothing for a page without them. */
export async function readGates(lines: AsyncIterable<string> | Iterable<string>): Promise<Gates | undefined> {
  const known = new Set(Object.values(GATED_FIELDS).flatMap((fields) => fields.map(({ gate }) => gate)));
  let gates: Gates | undefined;
  for await (const line of lines) {
    if (line.startsWith(METRIC)) {
      gates ??= {};
      const [, name = '', state] = /[{,]name="(\w+)".*\} ([01])\b/.exec(line) ?? [];
      if (known.has(name)) gates[name] = state === '1';
    } else if (gates !== undefined) break;
  }
  return gates;
}

/** The fields that the kind's server drops from the map at a path, whose schema is given. */
export function fieldsGatedOff({ kind, server }: Kind, schema: Schema, path: Path): readonly GatedField[] {
  const fields = schema.name === undefined ? undefined : GATED_FIELDS[schema.name];
  if (fields === undefined || server === undefined) return [];
  return fields.filter(
    (gated) =>
      server.gates[gated.gate] === false &&
      schema.properties?.has(gated.field) &&
      (gated.kind === undefined || gated.kind === kind) &&
      (gated.list === undefined || gated.list === path.at(-2)) &&
      (gated.since === undefined || gated.since <= Number(server.version.split('.')[1])),
  );
}

/** Whether a path leads to or through a field that the server drops before it validates. `root` is the kind's schema. */
export function isGatedOff(kind: Kind, root: Schema, path: Path): boolean {
  let schema: Schema | undefined = root;
  for (const [depth, step] of path.entries()) {
    if (schema === undefined) return false;
    if (fieldsGatedOff(kind, schema, path.slice(0, depth)).some(({ field }) => field === step)) return true;
    schema = childSchema(schema, step);
  }
  return false;
}
