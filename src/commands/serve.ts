import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { pino } from 'pino';
import { toPolicy } from '../configuration/policy.js';
import { buildApp, type AppOptions } from '../server/app.js';
import { logDecision } from '../server/decision-log.js';
import { WorkerPool } from '../server/worker-pool.js';
import { createReviewer } from '../server/reviewer.js';
import { causeOf, InputError } from './read-files.js';
import { loadConfiguration } from './load-configuration.js';
import { VERSION } from './shared-flags.js';
import { supplyCertificate } from './serve-certificate.js';
import { liveSources, offlineSources, type ServeOptions, type ServeRuntime } from './serve-sources.js';

/** Runs the webhook until SIGTERM or SIGINT. */
export async function serve(options: ServeOptions): Promise<number> {
  refuseOddFlags(options);
  const { host, port, metricsPort } = options;
  const configuration = await loadConfiguration(options.config);
  const log = pino({
    level: options.logLevel,
    base: null,
    timestamp: pino.stdTimeFunctions.isoTime,
    formatters: { level: (level) => ({ level }) },
  });
  const metrics =
    metricsPort === undefined ? undefined : (await import('../server/metrics.js')).createMetrics();
  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);
  const runtime: ServeRuntime = {
    log,
    metrics,
    signal: stopping.signal,
    useCertificate: (pair, authority) => {
      app.server.setSecureContext(pair);
      metrics?.using('serving', pair.cert);
      if (authority !== undefined) metrics?.using('ca', authority);
      log.info('loaded a certificate');
    },
  };

  const { synced, recordEvent, openView, ...sources } = options.offline
    ? await offlineSources(options)
    : liveSources(options, runtime);
  const environment = { policy: toPolicy(configuration), ...sources };
  const workers = new WorkerPool(sources, configuration, openView);
  let state: ReturnType<AppOptions['state']> = 'starting';
  const app = buildApp({
    reviewer: createReviewer(environment, (review) => workers.admit(review)),
    state: () => state,
    onDecision: (request, decision, seconds) => {
      metrics?.decided(decision, seconds);
      logDecision(log, request, decision);
      if (decision.outcome === 'denied' || decision.outcome === 'audited') recordEvent?.(request, decision);
    },
  });

  try {
    const signalled = new Promise((resolve) => process.once('SIGTERM', resolve).once('SIGINT', resolve));
    await supplyCertificate(options, runtime);
    const [address] = await Promise.all([
      app.listen({ host, port }),
      metrics?.app.listen({ host, port: metricsPort }),
    ]).catch((error: unknown) => {
      throw new InputError(`cannot listen on ${host}: ${causeOf(error)}`);
    });
    void synced.then(() => {
      if (state === 'starting') state = 'ready';
      log.info({ address, version: VERSION, mode: options.mode }, 'ready');
    });
    await signalled;
    state = 'draining';
    log.info('draining');
    // Requests keep coming until every node has seen the endpoint go.
    await sleep(options.shutdownDelay * 1000);
    return 0;
  } finally {
    await Promise.all([app.close(), metrics?.app.close()]);
    stopping.abort();
    await workers.close();
  }
}

function refuseOddFlags(options: ServeOptions): void {
  const { tlsCertFile, tlsKeyFile, caSecret, dnsName, webhookConfiguration } = options;
  const faults: [unknown, string][] = [
    [!tlsCertFile !== !tlsKeyFile, '--tls-cert-file and --tls-key-file go together'],
    [options.crds && !options.offline, '--crds needs --offline'],
    [caSecret && !/^[^/]+\/[^/]+$/.test(caSecret), '--ca-secret takes NAMESPACE/NAME'],
    [
      caSecret && !(dnsName && webhookConfiguration),
      '--ca-secret needs --dns-name and --webhook-configuration',
    ],
    [
      options.maintainObjectRules && !webhookConfiguration,
      '--maintain-object-rules needs --webhook-configuration',
    ],
  ];
  const fault = faults.find(([applies]) => applies);
  if (fault !== undefined) throw new InputError(fault[1]);
}
