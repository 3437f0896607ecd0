import type { Place } from '../manifest/manifest.js';
import type { Path } from '../manifest/path.js';
import type { Fate, Refusal } from '../validation/refusal.js';
import type { Hint } from './hints/hint.js';

/** What is wrong. `report/faults.ts` puts it in words. Types are the bits of `TYPES`. */
export type Fault =
  | { type: 'undeclared' }
  | { type: 'lost'; storageVersion: string }
  | { type: 'mistyped'; expected: number; found: number | null }
  | Refusal['fault']
  | { type: 'repeated-entry'; first: number; keys: readonly string[] }
  | { type: 'repeated-key' }
  | { type: 'repeated-object'; first: Place; isSame: boolean }
  | { type: 'lost-object' }
  | { type: 'unknown-api' }
  | { type: 'removed-api'; removal: string }
  | { type: 'newer-api' }
  | { type: 'no-namespace' }
  /** `field` is the one that is frozen, at or above the path. `what` completes "immutable field;". */
  | { type: 'immutable'; field: string; what: string }
  /** `what` completes "lost in the merge;". */
  | { type: 'lost-in-merge'; what: string }
  | { type: 'conflict'; manager: string }
  | { type: 'forbidden'; verb: string }
  | { type: 'gated'; gate: string }
  /** `what` completes "garbled value;". */
  | { type: 'garbled'; what: string }
  | { type: 'wrong-chart-version'; wanted: string; rendered: string }
  /** `what` completes "lost value;". */
  | { type: 'swallowed'; what: string }
  | { type: 'unused-patch' }
  | { type: 'undefined-variable' }
  /** `what` is a whole clause. It gives the server's cause without the manifest's values. */
  | { type: 'refused-by-server'; what: string }
  | { type: 'unused'; isDefault?: boolean };

/** What a rule finds. Nothing in it may hold a value from the manifest. */
export interface Problem {
  path: Path;
  fault: Fault;
  fate: Fate;
  /** Only a hand-written table says so. A newer Kubernetes may accept it. */
  byTable?: boolean;
  /** The step of the path from which on it is likely a piece of a value. It is hidden, and the hint must not hold it. */
  splitOffAt?: number;
  /** A function, since hints cost more than findings and only those shown need one. */
  hint?: () => Hint | undefined;
}

export type Report = (problem: Problem) => void;
