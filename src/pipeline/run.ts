// What the stages share, and what they hand on.
import type { Policy } from '../configuration/policy.js';
import type { JsonObject } from '../manifest/json.js';
import type { Manifest, TypeName } from '../manifest/manifest.js';
import type { Problem } from '../rules/problem.js';
import type { ObjectSummary, Rule } from '../rules/rule.js';
import type { Kind, KindDefinition, SchemaSource } from '../schema/kind.js';
import type { ClusterView } from './cluster-view.js';
import type { Deployer } from './deployer.js';
import type { Doubt } from './doubt.js';
import type { Known, Patience } from './patience.js';
import type { ManifestSet, Target } from './read.js';
import type { Gap, PassedOver, Subject } from './verdict.js';

/** What a set is checked against. */
export interface Setting {
  policy: Policy;
  schemas: SchemaSource;
  cluster?: ClusterView;
  target?: Target;
  deployer?: Deployer;
  /** CRDs from outside the set, which stand in for the cluster's. May throw an UnavailableError. */
  otherCrds?: (type: TypeName) => KindDefinition | undefined;
  /** The schemas of `--schema-location`, for a kind that has no CRD anywhere. May throw an UnavailableError. */
  catalogued?: (type: TypeName) => Promise<KindDefinition | undefined>;
  /** A review keeps only so many findings. A report has them all. */
  isBounded?: boolean;
  /** When a review stops waiting for the cluster, by `Date.now()`. What is not read by then is unknown. */
  readsEnd?: number;
}

/** One set on its way through the stages. */
export interface Run extends Setting {
  set: ManifestSet;
  /** The findings so far, where they are bounded. */
  kept: { errors: number; others: number };
  builtinKinds: () => readonly KindDefinition[];
  patience: Patience;
  /** A deployer's previous objects, by `identityOf`. */
  lastManifests: ReadonlyMap<string, JsonObject> | undefined;
}

export interface Found extends Problem {
  rule: Rule;
  /** Found by the cluster's CRD, and not by the chart's. */
  byInstalledCrd?: boolean;
  /** Found with the stored object, and not in the manifest alone. */
  isOfUpdate?: boolean;
}

/** What the rules found in one document, or in a release's values. */
export interface Inspected {
  subject: Subject;
  /** Absent unless the document is a manifest. */
  object: InspectedObject | undefined;
  found: Found[];
  /** Why the search did not start, or did not finish. */
  gap: Gap | undefined;
  /** How many warnings were past the bound. */
  omitted: number;
  passedOver: PassedOver[];
}

export interface InspectedObject {
  summary: ObjectSummary;
  turn: Turn;
  kind: Kind | undefined;
  /** A CRD in the set defines the kind. */
  isOwnKind: boolean;
  /** The cluster's, for a custom kind. */
  kubeVersion: string | undefined;
  /** For a CRD, why it defines nothing. */
  defect: string | undefined;
  /** Kept only if a later stage needs more than the summary. */
  manifest: Manifest | undefined;
}

/** When Helm writes an object. `idle` is a hook that this operation does not run, such as a test. */
export interface Turn {
  phase: 'crds' | 'pre-hook' | 'object' | 'post-hook' | 'idle';
  /** Hooks go by weight, and then by name. The rest is in Helm's order already. */
  weight: number;
  name: string;
}

/** To delete or to change the object that is about to be written, to write its CRD, or to make its namespace. */
export type HookPower = 'delete' | 'patch' | 'write-crd' | 'make-namespace';

/** What `confirm` has learnt about one write. It asks only what bears on a finding. */
export interface Facts {
  /** What the manifest alone does not show. */
  found: readonly Found[];
  /** Why a finding may not hold over the stored object, or with the requester's rights. */
  doubts: ReadonlyMap<Found, Doubt>;
  /** What the server itself has refused in a dry run. */
  proven: ReadonlySet<Found>;
  /** The name of one that gets the write. */
  mutator: Known<string | undefined>;
  /** Whether a `no-namespace` fault stands. */
  lacksNamespace: boolean;
  hookMay: ReadonlySet<HookPower>;
  /** Whether an install finds one of its objects in the cluster. */
  adoption: 'none' | 'possible' | 'seen';
  /** Why a dry run was not made. */
  note?: string;
}

/** Nothing is stored, and nothing steps in. */
export const NO_FACTS: Facts = {
  found: [],
  doubts: new Map(),
  proven: new Set(),
  mutator: { value: undefined },
  lacksNamespace: true,
  hookMay: new Set(),
  adoption: 'none',
};
