// The caches and the connections live on the main thread. Each review in a worker asks for what it needs through a port.
import { getHeapStatistics } from 'node:v8';
import type { MessagePort } from 'node:worker_threads';
import { createBirpc, type BirpcReturn } from 'birpc';
import { LRUCache } from 'lru-cache';
import type { Environment } from '../admission/admit.js';
import type { Decision } from '../admission/decision.js';
import type { Mode } from '../admission/mode.js';
import type { JsonObject } from '../manifest/json.js';
import { MIB } from '../manifest/limits.js';
import { groupKindOf, type TypeName } from '../manifest/manifest.js';
import type { Address, ClusterView } from '../pipeline/cluster-view.js';
import { gapOf } from '../pipeline/failure.js';
import { openKind, UnavailableError, type Kind } from '../schema/kind.js';
import type { Share } from './allowance.js';

// A schema that is in use takes ten to twenty times the memory of its text.
const MAX_SCHEMA_TEXT = 2 * MIB;

export type WorkerSources = Pick<Environment, 'schemas' | 'modes' | 'cluster'>;

/** What the main thread can ask the cluster. */
export interface Offer {
  hasCluster: boolean;
  readsObjects: boolean;
}

interface Calls extends Required<Omit<ClusterView, 'stored'>> {
  /** As JSON, which crosses faster than an object does, and has a size. */
  stored: (address: Address) => Promise<string | undefined>;
  /** `has` is the revision that the worker holds. */
  kind: (
    type: TypeName,
    fresh: boolean,
    has?: string,
  ) => Promise<Omit<Kind, 'schemaOf'> | 'unchanged' | undefined>;
  mode: (namespace: string | undefined, fresh: boolean) => Promise<Mode>;
  waiting: (heapBytes: number) => void;
  finish: (decision: Decision | undefined) => void;
}

interface Terms {
  /** When the review arrived, so that those waiting in the queue can share one re-read. */
  arrival: number;
  /** For the stored objects that the review holds. */
  room: Share;
  /** The review has begun to wait for the API server. */
  onWait?: Calls['waiting'];
}

function connect(port: MessagePort, calls: Partial<Calls>): BirpcReturn<Calls, Partial<Calls>> {
  return createBirpc<Calls, Partial<Calls>>(calls, {
    on: (receive) => port.on('message', receive),
    // An error loses its class on the way, so only its reason crosses.
    post: ({ e, ...message }: { e?: unknown }) => port.postMessage({ ...message, e: e && gapOf(e).reason }),
    deserialize: ({ e, ...message }: { e?: string }) => ({ ...message, e: e && new UnavailableError(e) }),
    eventNames: ['waiting', 'finish'],
    timeout: -1,
  });
}

/** The main thread's end of a review's port. Resolves with the decision. */
export function answerWorker(
  port: MessagePort,
  { schemas, modes, cluster }: WorkerSources,
  { arrival, room, onWait }: Terms,
): Promise<Decision | undefined> {
  return new Promise((finish) => {
    connect(port, {
      ...cluster,
      stored: async (address) => {
        const object = await cluster?.stored?.(address);
        const text = object && JSON.stringify(object);
        if (text === undefined || room.take(text.length)) return text;
        throw new UnavailableError('the stored objects under review take too much memory');
      },
      kind: async (type, fresh, has) => {
        const kind = await (fresh && schemas.reread ? schemas.reread(type, arrival) : schemas.lookup(type));
        if (kind === undefined) return undefined;
        return (kind.revision ?? '') === has ? 'unchanged' : { ...kind, schemaOf: undefined };
      },
      mode: async (namespace, fresh) =>
        fresh && modes.reread ? modes.reread(namespace, arrival) : modes.lookup(namespace),
      waiting: (heapBytes) => onWait?.(heapBytes),
      finish,
    });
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

/** The worker's end of each review's port. Schemas stay built from one review to the next. */
export function mainThread(): (
  port: MessagePort,
  offer: Offer,
) => { sources: WorkerSources; finish: Calls['finish'] } {
  const kinds = new LRUCache<string, Kind>({ maxSize: MAX_SCHEMA_TEXT, sizeCalculation: sizeOf });
  return (port, { hasCluster, readsObjects }) => {
    const main = connect(port, {});
    // Without a cluster, every answer comes at once.
    let hasToTell = hasCluster;
    const waitFor = <T>(answer: Promise<T>): Promise<T> => {
      if (hasToTell) setImmediate(() => void main.waiting(getHeapStatistics().used_heap_size));
      hasToTell = false;
      return answer;
    };
    const kindOf = async (type: TypeName, fresh: boolean): Promise<Kind | undefined> => {
      const known = kinds.get(groupKindOf(type));
      const answer = await main.kind(type, fresh, known && (known.revision ?? ''));
      if (typeof answer !== 'object') return answer && known;
      const kind = openKind(answer, answer.components, answer.revision);
      kinds.set(groupKindOf(type), kind);
      return kind;
    };
    const cluster: Required<ClusterView> = {
      mutators: () => waitFor(main.mutators()),
      namespaceLabels: (name) => waitFor(main.namespaceLabels(name)),
      isAllowed: (access) => waitFor(main.isAllowed(access)),
      stored: async (address) => {
        const text = await waitFor(main.stored(address));
        return text === undefined ? undefined : (JSON.parse(text) as JsonObject);
      },
    };
    return {
      sources: {
        cluster: hasCluster ? { ...cluster, stored: readsObjects ? cluster.stored : undefined } : undefined,
        schemas: { lookup: (type) => kindOf(type, false), reread: (type) => waitFor(kindOf(type, true)) },
        modes: { lookup: (name) => main.mode(name, false), reread: (name) => waitFor(main.mode(name, true)) },
      },
      finish: (decision) => void main.finish(decision),
    };
  };
}
