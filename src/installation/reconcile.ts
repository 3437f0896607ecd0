import { bundleOf, type Authorities } from '../tls/authorities.js';
import { createServingPair } from '../tls/certificates.js';
import { isDueForRenewal, type KeyPair } from '../tls/key-pair.js';
import { ApiError } from '../client/api.js';
import { CaSecret } from './ca-secret.js';
import type { CrdCache } from '../cluster/crds.js';
import { repeat } from '../client/repeat.js';
import type { Connection, WatchHealth } from '../client/watch.js';
import { objectRulesOf, WebhookConfiguration } from './webhook-configuration.js';

export interface Installation {
  webhookConfiguration: string;
  /** With these, the rules of the objects entry are kept current. */
  crds?: CrdCache;
  /** With this, TLS is self-managed. */
  tls?: {
    namespace: string;
    secret: string;
    names: readonly string[];
    use: (pair: KeyPair, authority: string) => void;
  };
}

const INTERVAL_MS = 1000;

/** Keeps what fieldgate writes in order: the CA Secret, its own certificate, `caBundle` and the objects rules. */
export function keepReconciled(
  connection: Connection,
  { webhookConfiguration, crds, tls }: Installation,
): { watches: WatchHealth[]; done: Promise<void> } {
  const wake = (): void => task.wake();
  const configuration = new WebhookConfiguration(connection, webhookConfiguration, wake);
  const secret = tls && new CaSecret(connection, tls.namespace, tls.secret, wake);
  const watches = secret === undefined ? [configuration.watch] : [configuration.watch, secret.watch];
  const objectRules = crds && objectRulesOf(crds);
  let published = { bundle: '', since: Infinity };
  let serving: { pair: KeyPair; authority: string } | undefined;

  const publishedForMs = (authorities: Authorities): number =>
    published.bundle === bundleOf(authorities) ? Date.now() - published.since : 0;

  const task = repeat(
    connection,
    'maintain the CA Secret or the webhook configuration',
    INTERVAL_MS,
    async () => {
      await Promise.all(watches.map(({ synced }) => synced));
      // A replica that acted on an old view would undo the work of the others.
      if (!watches.every(({ healthy }) => healthy)) throw new ApiError('a watch is down');
      const authorities = await secret?.reconcile(publishedForMs);
      const caBundle = authorities && bundleOf(authorities);
      await configuration.reconcile({
        caBundle,
        objectRules: crds?.watch.healthy ? objectRules?.() : undefined,
      });
      if (tls === undefined || authorities === undefined || caBundle === undefined) return;

      if (published.bundle !== caBundle) published = { bundle: caBundle, since: Date.now() };
      const { current } = authorities;
      if (serving?.authority === current.cert && !isDueForRenewal(serving.pair.cert, Date.now())) return;
      serving = { pair: await createServingPair(current, tls.names), authority: current.cert };
      tls.use(serving.pair, current.cert);
    },
  );
  return { watches, done: task.done };
}
