import type { Path } from '../manifest/path.js';

/** What the API server does with a fault. It decodes, calls the mutators, and then validates. */
export type Fate =
  /** It deploys, and something is lost or has no effect. */
  | 'dropped'
  /** Decoding refuses it, before any mutator could mend it. */
  | 'undecodable'
  /** Validation refuses it, whatever a stored object adds. */
  | 'refused'
  /** Validation refuses it, unless the merge with a stored object mends it. */
  | 'refused-unless-merged'
  /** It cannot be applied for a reason outside the object, which no mutator can mend. */
  | 'unappliable'
  /** The server may well accept it, so it is never more than a warning. */
  | 'tolerated';

export function isValidationFate(fate: Fate): boolean {
  return fate === 'refused' || fate === 'refused-unless-merged';
}

/** A way to meet a demand. Its text comes from a schema or a table, never from the manifest. */
export type Cure =
  /** `did you mean "TCP"?` */
  | { type: 'choose'; value: string }
  /** `write "Mi"` */
  | { type: 'write'; text: string }
  /** `use stringData` */
  | { type: 'use'; field: string }
  /** Shown as it is: `replace "+" with "_"` */
  | { type: 'advice'; text: string };

/** Something that the API server's decoding or validation refuses. */
export interface Refusal {
  path: Path;
  fault:
    /** The demand completes "it must", of the value at the path. */
    | { type: 'invalid'; demand: string }
    | { type: 'missing' }
    /** A rule across fields, as a whole clause: `a probe may have only one handler`. */
    | { type: 'broken'; rule: string }
    /** A rule that could not be evaluated. */
    | { type: 'not-run'; reason: string };
  fate: Fate;
  /** Only a hand-written table says so, and neither decoding nor the schema. A newer Kubernetes may accept it. */
  byTable?: boolean;
  hint?: () => Cure | undefined;
}

/** Takes the path as it is, so give it a copy of the walk's. */
export type Refuse = (refusal: Refusal) => void;
