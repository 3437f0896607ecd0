import type { Server } from 'node:https';
import { Ajv } from 'ajv';
import Fastify, { type FastifyError, type FastifyInstance } from 'fastify';
import type { Decision } from '../admission/decision.js';
import {
  REVIEW_SCHEMA,
  toResponse,
  type AdmissionRequest,
  type AdmissionReview,
} from '../admission/review.js';
import { MIB } from '../manifest/limits.js';
import type { Reviewer } from './reviewer.js';

export interface AppOptions {
  review: Reviewer;
  /** `draining` still answers, and tells each client to connect elsewhere next time. */
  state: () => 'starting' | 'ready' | 'draining';
  onDecision: (request: AdmissionRequest, decision: Decision, seconds: number) => void;
}

// A review can carry two objects of 3 MiB, and grows when it is encoded again.
const BODY_LIMIT_MIB = 8;
const DEFAULT_TIMEOUT_SECONDS = 5;
const MAX_TIMEOUT_SECONDS = 30;
// An answer that comes after the API server's timeout is lost, with its warning.
const TIMEOUT_SHARE = 0.85;

const isReview = new Ajv({ meta: false, validateSchema: false }).compile<AdmissionReview>(REVIEW_SCHEMA);

/** The server has no certificate until `server.setSecureContext` gives it one. */
export function buildApp({ review, state, onDecision }: AppOptions): FastifyInstance<Server> {
  const app = Fastify({
    https: { minVersion: 'TLSv1.2' },
    bodyLimit: BODY_LIMIT_MIB * MIB,
    requestTimeout: MAX_TIMEOUT_SECONDS * 1000,
    // Longer than the API server keeps an idle connection, so that it is always the one to close.
    keepAliveTimeout: 120_000,
    return503OnClosing: false,
    // `__proto__` is a field name like any other, and nothing here merges objects.
    onProtoPoisoning: 'ignore',
    onConstructorPoisoning: 'ignore',
  });
  app.removeContentTypeParser('text/plain');

  app.post<{ Querystring: { timeout?: string } }>('/validate', async ({ body, query }, reply) => {
    if (!isReview(body)) {
      const [error] = isReview.errors ?? [];
      return reply.code(400).send(notAReview(`body${error?.instancePath ?? ''} ${error?.message ?? ''}`));
    }
    const { request } = body;
    const started = performance.now();
    const seconds = Math.min(parseFloat(query.timeout ?? '') || DEFAULT_TIMEOUT_SECONDS, MAX_TIMEOUT_SECONDS);
    const decision = await review(request, seconds * 1000 * TIMEOUT_SHARE);
    if (decision !== undefined) onDecision(request, decision, (performance.now() - started) / 1000);
    if (state() === 'draining') void reply.header('connection', 'close');
    return toResponse(
      request.uid,
      decision?.outcome === 'denied' ? decision.message : undefined,
      decision?.warnings,
    );
  });
  app.get('/livez', () => 'ok\n');
  app.get('/readyz', (_, reply) => reply.code(state() === 'ready' ? 200 : 503).send(`${state()}\n`));

  // A parser's own message can quote the body.
  app.setErrorHandler<FastifyError>(({ statusCode = 500 }, _, reply) => {
    if (statusCode === 413)
      return reply.code(413).send({ error: `the body is over the limit of ${BODY_LIMIT_MIB} MiB` });
    if (statusCode < 500)
      return reply.code(400).send(notAReview('the body must be JSON, sent as application/json'));
    return reply.code(500).send({ error: 'internal error' });
  });
  return app;
}

function notAReview(flaw: string): object {
  return { error: `not an AdmissionReview v1: ${flaw}` };
}
