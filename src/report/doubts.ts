import type { Doubt } from '../pipeline/certainty.js';

/** Completes "only a warning, since". */
export function describeDoubt(doubt: Doubt): string {
  switch (doubt.type) {
    case 'tolerated':
      return 'the server may accept it';
    case 'judged-in-record':
      return 'Helm manages the object';
    case 'known-in-part':
      return 'a patch or values that are not at hand may mend it';
    case 'status':
      return 'the server discards status';
    case 'aggregated':
      return 'an aggregated API may not go by its schema';
    case 'idle-hook':
      return 'this hook does not run now';
    case 'hook-writes-crd':
      return 'a hook may change the CRD first';
    case 'may-be-stored':
      return 'the stored object may hold it already';
  }
}
