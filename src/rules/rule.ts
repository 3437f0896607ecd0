import type { Json } from '../manifest/json.js';
import type { Manifest } from '../manifest/manifest.js';
import type { Kind } from '../schema/kind.js';
import type { Schema } from '../schema/schema.js';
import type { Path } from '../manifest/path.js';
import type { Origin } from './origin.js';
import type { Report } from './problem.js';

export type RuleId =
  | 'undeclared-field'
  | 'lost-on-storage'
  | 'wrong-type'
  | 'invalid-value'
  | 'duplicate-entry'
  | 'missing-required'
  | 'duplicate-key'
  | 'unused-value'
  | 'broken-rule'
  | 'gated-field'
  | 'garbled-value'
  | 'wrong-chart-version';

export type Level = 'error' | 'warning';

/** One manifest under check, with the schema of its version. */
export interface Inspection {
  manifest: Manifest;
  kind: Kind;
  schema: Schema;
  origin: Origin;
}

/** What is kept of each manifest, for the rules that compare objects. */
export interface ObjectSummary extends Pick<Manifest, 'type' | 'place'> {
  name: string | undefined;
  /** As written. */
  namespace: string | undefined;
  /** Absent unless it is a Helm hook. */
  hookEvents: readonly string[] | undefined;
}

/** All the manifests that are deployed together. */
export interface SetInspection {
  origin: Origin;
  objects: readonly ObjectSummary[];
  /** Takes the problems of one of the objects. */
  reportOn: (object: ObjectSummary) => Report;
  reportOnValues: Report;
  /** Names a section of the values that could not be followed, so that silence is no false comfort. */
  passOver: (path: Path, reason: string) => void;
}

/** A rule takes the events that it needs from one walk, which all rules share. Copy a path to keep it. */
export interface Rule {
  id: RuleId;
  level: Level;
  summary: string;
  /** Also applies to an object that the API server has validated already. */
  afterValidation?: boolean;
  onUndeclared?: (report: Report, inspection: Inspection, path: Path, value: Json) => void;
  onMismatch?: (report: Report, inspection: Inspection, path: Path, value: Json, schema: Schema) => void;
  onValue?: (report: Report, inspection: Inspection, path: Path, value: Json, schema: Schema) => void;
  onManifest?: (report: Report, inspection: Inspection) => void;
  onSet?: (set: SetInspection) => void;
}
