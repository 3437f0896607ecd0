import type { JsonObject } from '../../manifest/json.js';
import type { Manifest } from '../../manifest/manifest.js';
import type { Path } from '../../manifest/path.js';
import type { Kind } from '../../schema/kind.js';
import { minorOf } from '../../schema/kube-versions.js';
import type { Schema } from '../../schema/schema.js';
import { labelValue, qualifiedName } from '../syntax/names.js';
import { text, type Syntax } from '../syntax/syntax.js';

export const CORE = 'io.k8s.api.core.v1';

/** One manifest, with the schema of its version. */
export interface Candidate {
  manifest: Manifest;
  kind: Kind;
  schema: Schema;
  /** The write is surely a create. */
  isCreate?: boolean;
  /** The client surely sends a null as it is, which Helm does. `kubectl apply` leaves it out. */
  sendsNulls?: boolean;
}

/** What validation demands of one field. As in Go, `""` and `0` count as unset unless it is a `pointer`. */
export interface Field extends Partial<Syntax> {
  required?: boolean;
  pointer?: boolean;
  /** Of a list's items or a map's values. */
  each?: Syntax;
  keys?: Syntax;
  /** Refuses values that the schema's enum lists. Otherwise a newer schema's enum adds to the table's. */
  narrows?: boolean;
}

/** Reports a rule, as a whole clause, at a path below the map that it is about. */
export type Broken = (rule: string, ...steps: Path) => void;

/**
 * A rule across the fields of one map. Where one of them is new or gated, it reports at that one.
 * `warn` is for what the server refuses from some clients only.
 */
export type CrossCheck = (
  object: JsonObject,
  broken: Broken,
  candidate: Candidate,
  path: Path,
  warn: Broken,
) => void;

/** Some components of one Go package, by their short names. */
export interface Area {
  package: string;
  fields?: Record<string, Record<string, Field>>;
  rules?: Record<string, CrossCheck>;
}

export const required = (field?: Field): Field => ({ ...field, required: true });

/** A field that Go keeps apart from its zero value, so that `""` and `0` are validated too. */
export const pointer = (field: Field): Field => ({ ...field, pointer: true });

export const narrowed = (field: Field): Field => ({ ...field, narrows: true });

export const each = (syntax: Syntax, ofList?: Syntax): Field => ({ ...ofList, each: syntax });

export const notEmpty = pointer(text('not be empty', (value) => value !== ''));

export const labels: Field = { keys: qualifiedName, each: labelValue };

/** Whether the server has at least this minor version. One of unknown version is taken for the oldest. */
export function isSince({ kind }: Candidate, minor: number): boolean {
  return minorOf(kind.server?.version) >= minor;
}
