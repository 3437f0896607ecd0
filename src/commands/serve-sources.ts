import type { Logger } from 'pino';
import type { Decision } from '../admission/decision.js';
import type { Environment } from '../admission/admit.js';
import type { Mode } from '../admission/mode.js';
import type { AdmissionRequest } from '../admission/review.js';
import { connect } from '../client/api.js';
import { CrdCache } from '../cluster/crds.js';
import { eventRecorder } from '../cluster/events.js';
import { LiveSchemas } from '../cluster/live-schemas.js';
import { namespaceModes } from '../cluster/namespace-modes.js';
import { reviewViews, type OpenView } from '../cluster/view.js';
import { repeat } from '../client/repeat.js';
import { sharedReads } from '../client/shared-reads.js';
import { keepReconciled } from '../installation/reconcile.js';
import { locationOf } from '../report/results.js';
import { bundledSchemas } from '../schema/bundled.js';
import { withCrds } from '../schema/crd.js';
import { packDefinition } from '../schema/kind.js';
import type { Metrics } from '../server/metrics.js';
import type { KeyPair } from '../tls/key-pair.js';
import { InputError } from './read-files.js';
import { loadCrds } from './load-crds.js';
import type { SharedOptions } from './shared-flags.js';

export interface ServeOptions extends SharedOptions {
  offline?: boolean;
  kubeVersion: string;
  host: string;
  port: number;
  metricsPort?: number;
  mode: Mode;
  tlsCertFile?: string;
  tlsKeyFile?: string;
  caSecret?: string;
  dnsName?: string[];
  webhookConfiguration?: string;
  maintainObjectRules?: boolean;
  readObjects: boolean;
  shutdownDelay: number;
  logLevel: string;
}

/** Where `serve` gets its schemas and modes. */
export interface ServeSources extends Pick<Environment, 'schemas' | 'modes'> {
  openView?: OpenView;
  synced: Promise<unknown>;
  recordEvent?: (request: AdmissionRequest, decision: Decision) => void;
}

export interface ServeRuntime {
  log: Logger;
  signal: AbortSignal;
  metrics: Metrics | undefined;
  useCertificate: (pair: KeyPair, authority?: string) => void;
}

// Reviews share a read, so a dead connection must not hold them for long.
const SILENCE_MS = 3000;
// A denial reads its schema anew, so this only has to notice a field that an upgrade of the cluster removed.
const OPENAPI_REFRESH_MS = 10 * 60_000;

export async function offlineSources({
  crds: paths = [],
  kubeVersion,
  mode,
}: ServeOptions): Promise<ServeSources> {
  const { crds, faults } = await loadCrds(paths);
  const [fault] = faults;
  if (fault !== undefined)
    throw new InputError(`${locationOf(fault.subject, fault.subject.line)}: ${fault.reason}`);
  const schemas = await withCrds(bundledSchemas(kubeVersion), crds.map(packDefinition));
  return { schemas, modes: { lookup: () => mode }, synced: Promise.resolve() };
}

export function liveSources(
  options: ServeOptions,
  { log, signal, metrics, useCertificate }: ServeRuntime,
): ServeSources {
  const connection = { api: connect(options.kubeconfig, SILENCE_MS), log, signal };
  const share = sharedReads();
  const crds = new CrdCache(connection);
  const schemas = new LiveSchemas(connection.api, share, crds);
  const modes = namespaceModes(connection, share, options.mode);
  const openApi = repeat(connection, 'read the OpenAPI schemas', OPENAPI_REFRESH_MS, async () => {
    await crds.watch.synced;
    await schemas.refresh();
  });

  const { webhookConfiguration, caSecret, dnsName: names = [] } = options;
  const [namespace = '', secret = ''] = caSecret?.split('/') ?? [];
  const installation =
    webhookConfiguration === undefined
      ? undefined
      : keepReconciled(connection, {
          webhookConfiguration,
          crds: options.maintainObjectRules ? crds : undefined,
          tls: caSecret === undefined ? undefined : { namespace, secret, names, use: useCertificate },
        });
  metrics?.watching([crds.watch, modes.watch, ...(installation?.watches ?? [])]);
  const openView = reviewViews(connection.api);
  return {
    schemas,
    modes,
    openView: options.readObjects ? openView : (...review) => ({ ...openView(...review), stored: undefined }),
    synced: Promise.all([openApi.done, modes.watch.synced, installation?.done]),
    recordEvent: eventRecorder(connection, (result) => metrics?.eventRecorded(result)),
  };
}
