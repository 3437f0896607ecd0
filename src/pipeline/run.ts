// What the stages share, and what they hand on.
import type { Policy } from '../configuration/policy.js';
import type { Manifest, TypeName } from '../manifest/manifest.js';
import type { Problem } from '../rules/problem.js';
import type { ObjectSummary, Rule } from '../rules/rule.js';
import type { Kind, KindDefinition, SchemaSource } from '../schema/kind.js';
import type { ClusterView } from './cluster-view.js';
import type { Deployer } from './deployer.js';
import type { EarlyHooks } from './hooks.js';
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
}

export interface Found extends Problem {
  rule: Rule;
  /** Found by the cluster's CRD, and not by the chart's. */
  byInstalledCrd?: boolean;
}

/** One document, or a release's values, from `inspect` until `decide`. */
export interface Inspected {
  subject: Subject;
  summary?: ObjectSummary;
  /** Kept only if a later stage needs more than the summary. */
  manifest?: Manifest;
  kind?: Kind;
  isOwnKind?: boolean;
  defect?: string;
  found: Found[];
  /** What the rules across objects found. */
  foundInSet?: Found[];
  /** Why the search did not start, or did not finish. */
  gap?: Gap;
  /** How many warnings were past the bound. */
  omitted?: number;
  passedOver?: PassedOver[];
  /** What the hooks beside it may do before it is applied. */
  hooks?: EarlyHooks;
  /** The rest is what `confirm` has read, where a finding depends on it. `unread` says why it could not. */
  mutator?: { name: string } | { unread: string };
  stored?: Stored;
  namespaceUnread?: string;
  releaseAdopts?: boolean;
}

export type Stored =
  | { state: 'absent' }
  | { state: 'unread'; reason: string }
  /** Of the manifest's refusals, those that the stored object has too, and those that a merge with it does not. */
  | { state: 'present'; held: ReadonlySet<Found>; mended: ReadonlySet<Found> };
