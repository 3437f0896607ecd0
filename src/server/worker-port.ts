// The caches live on the main thread. A worker asks for schemas and modes through a port.
import type { MessagePort } from 'node:worker_threads';
import { createBirpc, type BirpcReturn } from 'birpc';
import { LRUCache } from 'lru-cache';
import type { Environment } from '../admission/admit.js';
import type { Mode } from '../admission/mode.js';
import { MIB } from '../manifest/limits.js';
import { groupKindOf, type TypeName } from '../manifest/manifest.js';
import type { ClusterView } from '../pipeline/cluster-view.js';
import { gapOf } from '../pipeline/failure.js';
import { openKind, UnavailableError, type Kind } from '../schema/kind.js';

// A schema that is in use takes ten to twenty times the memory of its text.
const MAX_SCHEMA_TEXT = 2 * MIB;

type Sources = Omit<Environment, 'policy'>;

interface Calls extends Required<ClusterView> {
  /** `has` is the revision that the worker holds. */
  kind: (
    type: TypeName,
    fresh: boolean,
    has?: string,
  ) => Promise<Omit<Kind, 'schemaOf'> | 'unchanged' | undefined>;
  mode: (namespace: string | undefined, fresh: boolean) => Promise<Mode>;
}

function connect(port: MessagePort, calls: Partial<Calls>): BirpcReturn<Calls, Partial<Calls>> {
  return createBirpc<Calls, Partial<Calls>>(calls, {
    on: (receive) => port.on('message', receive),
    // An error loses its class on the way, so only its reason crosses.
    post: ({ e, ...message }: { e?: unknown }) => port.postMessage({ ...message, e: e && gapOf(e).reason }),
    deserialize: ({ e, ...message }: { e?: string }) => ({ ...message, e: e && new UnavailableError(e) }),
    timeout: -1,
  });
}

/** `since` is when the review arrived, so that those waiting in the queue can share one re-read. */
export function answerWorker(port: MessagePort, { schemas, modes, cluster }: Sources, since: number): void {
  connect(port, {
    ...cluster,
    kind: async (type, fresh, has) => {
      const kind = await (fresh && schemas.reread ? schemas.reread(type, since) : schemas.lookup(type));
      if (kind === undefined) return undefined;
      return (kind.revision ?? '') === has ? 'unchanged' : { ...kind, schemaOf: undefined };
    },
    mode: async (namespace, fresh) =>
      fresh && modes.reread ? modes.reread(namespace, since) : modes.lookup(namespace),
  });
}

function sizeOf({ versions, components, source }: Kind): number {
  const own = versions.reduce(
    (sum, { schema }) => sum + (typeof schema === 'string' ? schema : JSON.stringify(schema)).length,
    1,
  );
  // A built-in kind has few schemas, but many components.
  return source === 'builtin' ? own + Object.keys(components).length * 100 : own + 10_000;
}

/** Gives the sources for each review in a worker, with the calls that the main thread's cluster has. Schemas stay built from one review to the next. */
export function workerSources(offered: readonly string[]): (port: MessagePort) => Sources {
  const kinds = new LRUCache<string, Kind>({ maxSize: MAX_SCHEMA_TEXT, sizeCalculation: sizeOf });
  return (port) => {
    const main = connect(port, {});
    const kindOf = async (type: TypeName, fresh: boolean): Promise<Kind | undefined> => {
      const known = kinds.get(groupKindOf(type));
      const answer = await main.kind(type, fresh, known && (known.revision ?? ''));
      if (typeof answer !== 'object') return answer && known;
      const kind = openKind(answer, answer.components, answer.revision);
      kinds.set(groupKindOf(type), kind);
      return kind;
    };
    const cluster = Object.fromEntries(offered.map((call) => [call, main[call as keyof ClusterView]]));
    return {
      cluster: offered.length === 0 ? undefined : (cluster as unknown as ClusterView),
      schemas: { lookup: (type) => kindOf(type, false), reread: (type) => kindOf(type, true) },
      modes: { lookup: (name) => main.mode(name, false), reread: (name) => main.mode(name, true) },
    };
  };
}
