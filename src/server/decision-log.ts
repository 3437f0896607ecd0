import type { Logger } from 'pino';
import type { Decision } from '../admission/decision.js';
import { subjectOfRequest, type AdmissionRequest } from '../admission/review.js';
import { shorten } from '../manifest/path.js';
import { inert } from '../report/inert.js';
import { MAX_NAME_LENGTH } from '../report/phrases.js';

const MAX_DETAIL_LENGTH = 2048;

/** One line for each request that was denied, audited or left unchecked. The others show at level debug. */
export function logDecision(log: Logger, request: AdmissionRequest, decision: Decision): void {
  const { origin, mode, outcome, message, warnings, findings, unchecked } = decision;
  const level = outcome === 'unchecked' ? 'warn' : message === undefined ? 'debug' : 'info';
  if (!log.isLevelEnabled(level)) return;
  const { kind, namespace, name } = subjectOfRequest(request);
  const given = { uid: request.uid, kind, namespace, name, user: request.userInfo?.username };
  const names = Object.entries(given).map(([field, text]) => [
    field,
    text && inert(shorten(text, MAX_NAME_LENGTH)),
  ]);
  const detail = (outcome === 'unchecked' ? undefined : message) ?? warnings?.join('\n');
  log[level](
    {
      ...(Object.fromEntries(names) as object),
      origin,
      mode,
      dryRun: request.dryRun,
      findings,
      unchecked,
      detail: detail && shorten(detail, MAX_DETAIL_LENGTH),
    },
    outcome,
  );
}
