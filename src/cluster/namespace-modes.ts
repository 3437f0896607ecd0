import { MODES, type Mode, type ModeSource } from '../admission/mode.js';
import { stringAt, type Json } from '../manifest/json.js';
import { UnavailableError } from '../schema/kind.js';
import { within, type SharedReads } from '../client/shared-reads.js';
import { Watch, type Connection } from '../client/watch.js';

const NAMESPACES_PATH = '/api/v1/namespaces';
const MODE_LABEL = 'fieldgate/mode';
// By then a watch that is up has heard of a label that was set before the review.
const WATCH_LAG_MS = 500;
const NAMESPACE_NAME = /^[a-z0-9-]{1,63}$/;

export function isNamespaceName(name: string | undefined): name is string {
  return name !== undefined && NAMESPACE_NAME.test(name);
}

function labelledMode(namespace: Json | undefined): Mode | undefined {
  const label = stringAt(namespace, 'metadata', 'labels', MODE_LABEL);
  return MODES.find((mode) => mode === label);
}

/** The mode of each namespace: its label's, or the cluster's. */
export function namespaceModes(
  connection: Connection,
  share: SharedReads,
  clusterMode: Mode,
): ModeSource & { watch: Watch<Mode> } {
  const watch = new Watch(connection, {
    resource: 'namespaces',
    path: NAMESPACES_PATH,
    pageSize: 500,
    metadataOnly: true,
    // Every namespace is kept, so that the watch also tells which exist.
    keep: (namespace) => labelledMode(namespace) ?? clusterMode,
  });
  return {
    watch,
    lookup: (name) => watch.items.get(name ?? '') ?? clusterMode,
    reread: async (name, since = performance.now()) => {
      if (!isNamespaceName(name)) return clusterMode;
      const path = `${NAMESPACES_PATH}/${name}`;
      try {
        const read = share(path, since, async () => labelledMode(await connection.api.find(path)));
        return (await (watch.healthy ? within(WATCH_LAG_MS, read) : read)) ?? clusterMode;
      } catch (error) {
        if (!(error instanceof UnavailableError)) throw error;
        // Reads that are slow, shed or too many must not switch denials off while the watch has the answer.
        if (watch.healthy) return watch.items.get(name) ?? clusterMode;
        throw new UnavailableError(`its mode cannot be read: ${error.message}`);
      }
    },
  };
}
