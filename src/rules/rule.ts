import type { Json, JsonObject } from '../manifest/json.js';
import type { Manifest } from '../manifest/manifest.js';
import type { Merged, Method } from '../merge/merge.js';
import type { Kind, KindDefinition } from '../schema/kind.js';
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
  | 'unknown-api'
  | 'broken-rule'
  | 'duplicate-object'
  | 'missing-namespace'
  | 'immutable-field'
  | 'gated-field'
  | 'garbled-value'
  | 'wrong-chart-version'
  | 'lost-in-merge'
  | 'field-conflict'
  | 'forbidden'
  | 'refused-by-server'
  | 'pod-refused'
  | 'swallowed-value'
  | 'unused-patch'
  | 'undefined-variable';

export type Level = 'error' | 'warning';

/** One manifest under check, with the schema of its version. */
export interface Inspection {
  manifest: Manifest;
  kind: Kind;
  schema: Schema;
  origin: Origin;
  /** Nothing is stored under its name, as far as is known. Some of the server's checks are for a create alone. */
  isCreate?: boolean;
  /** Helm sends a null as it is. kubectl and Argo CD take it out of a new object. */
  sendsNulls?: boolean;
  /** The cluster's, for a custom kind. */
  kubeVersion?: string;
}

/** A write over a stored object. Its secret values are hidden, unless the deployer itself asks. */
export interface Update {
  /** The manifest, as it is sent. */
  written: JsonObject;
  stored: JsonObject;
  /** The fields that were surely applied last, where anything tells. */
  previous: JsonObject | undefined;
  method: Method;
  merged: Merged;
}

/** A manifest for which there is no schema. */
export interface UnknownKind extends Pick<Inspection, 'manifest' | 'origin'> {
  builtinKinds: () => readonly KindDefinition[];
  /** A Kubernetes that is newer than the bundled schemas has it. */
  isNewer: boolean;
}

/** What is kept of each manifest, for the rules that compare objects. */
export interface ObjectSummary extends Pick<Manifest, 'type' | 'place'> {
  name: string | undefined;
  /** As written. */
  namespace: string | undefined;
  /** Absent if its kind is not known. */
  isNamespaced: boolean | undefined;
  /** Absent unless it is a Helm hook. */
  hookEvents: readonly string[] | undefined;
}

/** All the manifests that are deployed together. */
export interface SetInspection {
  origin: Origin;
  /** Where an object goes that names none. */
  namespace?: string;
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
  onUnknownKind?: (report: Report, unknown: UnknownKind) => void;
  /** Called for a built-in object that is stored already, once for each way in which the write may go. */
  onUpdate?: (report: Report, inspection: Inspection, update: Update) => void;
  onSet?: (set: SetInspection) => void;
}
