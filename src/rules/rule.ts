import type { Release } from '../helm/release.js';
import type { Json, JsonObject } from '../manifest/json.js';
import type { Manifest } from '../manifest/manifest.js';
import type { Path } from '../manifest/path.js';
import type { Kind } from '../schema/kind.js';
import type { Schema } from '../schema/schema.js';

export type RuleId =
  | 'undeclared-field'
  | 'lost-on-storage'
  | 'wrong-type'
  | 'invalid-value'
  | 'duplicate-entry'
  | 'missing-required'
  | 'duplicate-key'
  | 'unused-value';

/** What a rule finds. Neither message nor hint may hold a value from the manifest. */
export interface Problem {
  path: Path;
  message: string;
  /** A function, since hints cost more than findings and only those shown need one. */
  hint?: () => string | undefined;
  /** The server accepts this, so it can only be a warning. */
  tolerated?: boolean;
}

/** How an object is being written. */
export interface Write {
  serverSideApply?: boolean;
  /** The object came from the API server, with defaults and controllers' empty values in it. */
  decoded?: boolean;
  /** The stored object, on an update. */
  previous?: JsonObject;
  /** The kind as the chart's `crds/` defines it. */
  chartKind?: (kind: Kind) => Kind | undefined;
}

/** One manifest under check. */
export interface Inspection {
  manifest: Manifest;
  kind: Kind;
  schema: Schema;
  write: Write;
}

export type Report = (problem: Problem) => void;

/** A rule takes the events that it needs from one walk, which all rules share. Copy a path to keep it. */
export interface Rule {
  id: RuleId;
  level: 'error' | 'warning';
  summary: string;
  /** Also applies to an object that the API server has validated already. */
  afterValidation?: boolean;
  /** The server lets an unchanged violation in a custom resource through. */
  ratchets?: boolean;
  onUndeclared?: (report: Report, inspection: Inspection, path: Path, value: Json) => void;
  onMismatch?: (report: Report, inspection: Inspection, path: Path, value: Json, schema: Schema) => void;
  onValue?: (report: Report, inspection: Inspection, path: Path, value: Json, schema: Schema) => void;
  onManifest?: (report: Report, inspection: Inspection) => void;
  onRelease?: (report: Report, release: Release) => void;
}
