import { judge } from '../check/judge.js';
import { mayBeRecord } from '../helm/stored-record.js';
import type { Decision } from './decision.js';
import type { Gate } from './gate.js';
import { lastAppliedOf, readLastApplied } from './last-applied.js';
import type { AdmissionRequest } from './review.js';
import { route } from './route.js';

/**
 * Allows a built-in object whose annotation is clean: nothing further on in its request could change that
 * answer, and parsing the rest costs more than the check. Every other request has to be reviewed whole.
 */
export async function reviewHead(
  head: AdmissionRequest,
  { policy, schemas, modes }: Gate,
): Promise<Decision | undefined> {
  const target = route(head);
  if (target.to !== 'object' || mayBeRecord(head.kind.kind)) return undefined;
  const kind = await schemas.lookup(head.kind);
  const mode = await modes.lookup(head.namespace);
  const annotation = lastAppliedOf(target.object);
  if (kind?.source !== 'builtin' || mode === 'off' || annotation === undefined) return undefined;
  const written = readLastApplied(annotation, target.object, head.kind);
  if (written?.status !== 'manifest') return undefined;
  const { status } = judge(written, kind, { policy, validated: true, maxErrors: 1 });
  return status === 'clean' ? { origin: 'annotation', mode, outcome: 'clean' } : undefined;
}
