import type { Server } from 'node:https';
import { setImmediate as nextTurn } from 'node:timers/promises';
import Fastify, {
  errorCodes,
  type FastifyContentTypeParser,
  type FastifyError,
  type FastifyInstance,
} from 'fastify';
import type { Decision } from '../admission/decision.js';
import { NOT_JSON, toResponse, type AdmissionRequest } from '../admission/review.js';
import { MIB } from '../manifest/limits.js';
import type { Reviewer } from './reviewer.js';

export interface AppOptions {
  reviewer: Reviewer;
  /** `draining` still answers, and tells each client to connect elsewhere next time. */
  state: () => 'starting' | 'ready' | 'draining';
  onDecision: (request: AdmissionRequest, decision: Decision, seconds: number) => void;
}

interface ValidateRoute {
  Body: Buffer | undefined;
  Querystring: { timeout?: string };
}

// A review can carry two objects of 3 MiB, and grows when it is encoded again.
const BODY_LIMIT_MIB = 8;
const DEFAULT_TIMEOUT_SECONDS = 5;
const MAX_TIMEOUT_SECONDS = 30;
// An answer that comes after the API server's timeout is lost, with its warning.
const TIMEOUT_SHARE = 0.85;

/** Fastify's own reader keeps every chunk until the last has come. After a burst, malloc holds on to their memory. */
const readBody: FastifyContentTypeParser = (request, payload, done) => {
  const room = Number(request.headers['content-length'] ?? BODY_LIMIT_MIB * MIB);
  const refuse = (): void => done(new errorCodes.FST_ERR_CTP_BODY_TOO_LARGE());
  if (room > BODY_LIMIT_MIB * MIB) {
    refuse();
    return;
  }
  const body = Buffer.allocUnsafe(room);
  let length = 0;
  const finish = (): void => done(null, body.subarray(0, length));
  const add = (chunk: Buffer): void => {
    if (length + chunk.length <= room) {
      length += chunk.copy(body, length);
      return;
    }
    payload.off('data', add).off('end', finish);
    refuse();
  };
  payload.on('data', add).on('end', finish);
};

/** The server has no certificate until `server.setSecureContext` gives it one. */
export function buildApp({ reviewer, state, onDecision }: AppOptions): FastifyInstance<Server> {
  const app = Fastify({
    https: { minVersion: 'TLSv1.2' },
    requestTimeout: MAX_TIMEOUT_SECONDS * 1000,
    // Longer than the API server keeps an idle connection, so that it is always the one to close.
    keepAliveTimeout: 120_000,
    return503OnClosing: false,
  });
  app.removeAllContentTypeParsers();
  app.addContentTypeParser('application/json', readBody);

  let turn: Promise<void> | undefined;
  const endOfTurn = (): Promise<void> => (turn ??= nextTurn().then(() => (turn = undefined)));

  app.post<ValidateRoute>('/validate', async ({ body = Buffer.alloc(0), query }, reply) => {
    const started = performance.now();
    // Requests that came in together take each step together, which keeps the processor's caches warm.
    await endOfTurn();
    const review = reviewer(body, timeLimitMs(query.timeout));
    if (typeof review === 'string') return reply.code(400).send(notAReview(review));
    const { request } = review;
    const decision = await review.decision;
    if (decision !== undefined) onDecision(request, decision, (performance.now() - started) / 1000);
    // Their answers go out together too, so that the client is woken once.
    await endOfTurn();
    if (state() === 'draining') void reply.header('connection', 'close');
    return toResponse(
      request.uid,
      decision?.outcome === 'denied' ? decision.message : undefined,
      decision?.warnings,
    );
  });
  app.get('/livez', () => 'ok\n');
  app.get('/readyz', (_, reply) => reply.code(state() === 'ready' ? 200 : 503).send(`${state()}\n`));

  // An error's own message can quote the request.
  app.setErrorHandler<FastifyError>(({ statusCode = 500 }, _, reply) => {
    if (statusCode === 413)
      return reply.code(413).send({ error: `the body is over the limit of ${BODY_LIMIT_MIB} MiB` });
    if (statusCode < 500) return reply.code(400).send(notAReview(NOT_JSON));
    return reply.code(500).send({ error: 'internal error' });
  });
  return app;
}

function timeLimitMs(timeout = ''): number {
  return Math.min(parseFloat(timeout) || DEFAULT_TIMEOUT_SECONDS, MAX_TIMEOUT_SECONDS) * 1000 * TIMEOUT_SHARE;
}

function notAReview(flaw: string): object {
  return { error: `not an AdmissionReview v1: ${flaw}` };
}
