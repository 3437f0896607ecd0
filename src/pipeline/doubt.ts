/** Why an error is only a warning. `certainty.ts` decides on it, and `report/doubts.ts` puts it in words. */
export type Doubt =
  | {
      type:
        | 'tolerated'
        | 'judged-in-record'
        | 'known-in-part'
        | 'made-up-name'
        | 'catalogue'
        | 'idle-hook'
        | 'status'
        | 'aggregated'
        | 'hook-writes-crd'
        | 'client-writes-crd'
        | 'hook-prepares'
        | 'own-order'
        | 'adopts'
        | 'helm-overwrites'
        | 'bare-pod'
        | 'stored-already'
        | 'may-be-stored'
        | 'merge-may-mend'
        | 'may-be-unsent'
        | 'unsent'
        | 'accepted'
        | 'force'
        | 'last-manifest'
        | 'gains-rights';
    }
  | { type: 'newer'; version: string }
  | { type: 'newer-cluster'; tables: string }
  | { type: 'mutator'; name: string }
  | { type: 'unread'; what: 'the mutators' | 'the stored object'; reason: string };
