import type { Policy } from '../check/policy.js';
import type { SchemaSource } from '../schema/kind.js';

export const MODES = ['deny', 'audit', 'off'] as const;

/** More errors than this in one object change nothing about a review, and cost everyone time. */
export const MAX_ERRORS = 1000;

export type Mode = (typeof MODES)[number];

export interface ModeSource {
  /** The mode in a namespace, or with none the cluster's, from what is already known. */
  lookup: (namespace: string | undefined) => Mode | Promise<Mode>;
  /** Asks the API server, as a SchemaSource does. */
  reread?: (namespace: string | undefined, since?: number) => Promise<Mode>;
}

/** All that a review needs from outside. */
export interface Gate {
  policy: Policy;
  schemas: SchemaSource;
  modes: ModeSource;
}
