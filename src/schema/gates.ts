import { isObject, valueAt, type Json } from '../manifest/json.js';
import type { Path } from '../manifest/path.js';
import { GATED_FIELDS, GATED_VALUES, STRICT_ADDRESSES, type GatedField } from './gated-fields.js';
import type { Gates, Kind } from './kind.js';
import { minorOf } from './kube-versions.js';
import { childSchema, type Schema } from './schema.js';

const METRIC = 'kubernetes_feature_enabled{';

/** Reads the API server's `/metrics` no further than its gates. Gives nothing for a page without them. */
export async function readGates(lines: AsyncIterable<string> | Iterable<string>): Promise<Gates | undefined> {
  const gated = [...Object.values(GATED_FIELDS).flat(), ...Object.values(GATED_VALUES), STRICT_ADDRESSES];
  const known = new Set(gated.map(({ gate }) => gate));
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
      (gated.since === undefined || gated.since <= minorOf(server.version)),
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

/** Whether a path of an object leads to or through a map that the server drops together with a gated field. */
export function goesWithGatedField(kind: Kind, root: Schema, object: Json, path: Path): boolean {
  let [schema, value]: [Schema | undefined, Json | undefined] = [root, object];
  for (const [depth, step] of path.entries()) {
    [schema, value] = [childSchema(schema, step), valueAt(value, step)];
    if (schema === undefined) return false;
    if (!isObject(value)) continue;
    for (const { field, takesParent, takesEmptyParent } of fieldsGatedOff(
      kind,
      schema,
      path.slice(0, depth + 1),
    )) {
      if (!value[field]) continue;
      const hasOthers = [...(schema.properties?.keys() ?? [])].some(
        (key) => key !== field && valueAt(value, key),
      );
      if (takesParent || (takesEmptyParent && !hasOthers)) return true;
    }
  }
  return false;
}
