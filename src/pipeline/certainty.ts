import { isValidated, operationOf } from '../rules/origin.js';
import { isIdleHook } from './hooks.js';
import type { Found, Inspected, Run } from './run.js';

/** Why an error is only a warning. `report/doubts.ts` puts it in words. */
export type Doubt = {
  type:
    | 'tolerated'
    | 'judged-in-record'
    | 'known-in-part'
    | 'status'
    | 'aggregated'
    | 'idle-hook'
    | 'hook-writes-crd'
    | 'may-be-stored';
};

/** Only what is certain to be lost or refused may deny. */
export function doubtOf(
  found: Found,
  { kind, manifest, summary, hookWrites }: Inspected,
  { set }: Run,
): Doubt | undefined {
  const { path, fate } = found;
  const { origin } = set;
  const operation = operationOf(origin);
  if (fate === 'tolerated') return { type: 'tolerated' };
  if (isValidated(origin) && origin.byHelm) return { type: 'judged-in-record' };
  if (manifest && set.standingOf?.(manifest, found) === 'unsure') return { type: 'known-in-part' };
  if (kind === undefined) return undefined;
  if (isIdleHook(summary?.hookEvents, operation)) return { type: 'idle-hook' };
  if (path[0] === 'status') return { type: 'status' };
  if (kind.source === 'aggregated') return { type: 'aggregated' };
  if (hookWrites?.(kind)) return { type: 'hook-writes-crd' };
  if (fate === 'refused' && operation === 'upgrade' && kind.source === 'crd')
    return { type: 'may-be-stored' };
  return undefined;
}
