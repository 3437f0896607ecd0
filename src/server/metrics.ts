import Fastify, { type FastifyInstance } from 'fastify';
import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from 'prom-client';
import { ORIGINS, OUTCOMES, type Decision } from '../admission/decision.js';
import { MODES } from '../admission/mode.js';
import { CAUSES } from '../pipeline/verdict.js';
import type { EventResult } from '../cluster/events.js';
import type { WatchHealth } from '../client/watch.js';
import { expiryOf } from '../tls/key-pair.js';

export interface Metrics {
  decided: (decision: Decision, seconds: number) => void;
  eventRecorded: (result: EventResult) => void;
  watching: (watches: readonly WatchHealth[]) => void;
  using: (certificate: 'serving' | 'ca', pem: string) => void;
  app: FastifyInstance;
}

interface Definition {
  name: string;
  help: string;
  labelNames: string[];
  registers: Registry[];
}

/** Every label takes its values from a fixed list, never from a request. */
export function createMetrics(): Metrics {
  const registry = new Registry();
  collectDefaultMetrics({ register: registry });
  const define = (name: string, help: string, ...labelNames: string[]): Definition => ({
    name: `fieldgate_${name}`,
    help,
    labelNames,
    registers: [registry],
  });

  const reviews = new Counter(
    define('reviews_total', 'Reviews by their verdict.', 'origin', 'mode', 'verdict'),
  );
  const findings = new Counter(
    define('findings_total', 'Findings, exempt ones too.', 'origin', 'mode', 'rule', 'level'),
  );
  const unchecked = new Counter(
    define('unchecked_total', 'Objects that could not be checked.', 'origin', 'cause'),
  );
  const events = new Counter(define('events_total', 'Kubernetes Events by what became of them.', 'result'));
  const expiry = new Gauge(
    define('certificate_expiry_timestamp_seconds', 'When a certificate in use ends.', 'certificate'),
  );
  const duration = new Histogram({
    ...define('review_duration_seconds', 'Time from a received request to its verdict.', 'origin'),
    buckets: [0.0005, 0.002, 0.01, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 15],
  });
  const watches: WatchHealth[] = [];
  const watchGauge = (name: string, help: string, read: (watch: WatchHealth) => number): Gauge =>
    new Gauge({
      ...define(name, help, 'resource'),
      collect() {
        for (const watch of watches) this.set({ resource: watch.resource }, read(watch));
      },
    });
  watchGauge('watch_up', 'Whether a watch is connected.', ({ healthy }) => Number(healthy));
  watchGauge(
    'watch_last_contact_timestamp_seconds',
    'When a watch last heard from the API server.',
    ({ lastContact }) => lastContact / 1000,
  );

  // Prometheus sees no increase in a series that appears with its first count.
  for (const origin of ORIGINS) {
    for (const cause of CAUSES) unchecked.inc({ origin, cause }, 0);
    for (const mode of MODES) for (const verdict of OUTCOMES) reviews.inc({ origin, mode, verdict }, 0);
  }

  return {
    decided: (decision, seconds) => {
      const { origin, mode, outcome: verdict } = decision;
      reviews.inc({ origin, mode, verdict });
      duration.observe({ origin }, seconds);
      for (const [key, amount] of Object.entries(decision.findings ?? {})) {
        const [rule, level] = key.split(' ');
        findings.inc({ origin, mode, rule, level }, amount);
      }
      for (const [cause, amount] of Object.entries(decision.unchecked ?? {}))
        unchecked.inc({ origin, cause }, amount);
    },
    eventRecorded: (result) => events.inc({ result }),
    watching: (added) => void watches.push(...added),
    using: (certificate, pem) => expiry.set({ certificate }, expiryOf(pem) / 1000),
    app: Fastify().get('/metrics', async (_, reply) =>
      reply.type(registry.contentType).send(await registry.metrics()),
    ),
  };
}
