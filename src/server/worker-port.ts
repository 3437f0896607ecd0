import type { MessagePort } from 'node:worker_threads';
import { LRUCache } from 'lru-cache';
import type { Gate, Mode } from '../admission/gate.js';
import { failureOf } from '../check/failure.js';
import { groupKindOf, type TypeName } from '../manifest/manifest.js';
import { openKind, UnavailableError, type Kind } from '../schema/kind.js';

// The caches live on the main thread. A worker asks for schemas and modes through a port.
type Sources = Pick<Gate, 'schemas' | 'modes'>;
type Question = { reread: boolean } & (
  { type: TypeName; has: string | null } | { namespace: string | undefined }
);
type PlainKind = Omit<Kind, 'schemaOf'>;
type Answer = Mode | PlainKind | 'unchanged' | undefined;
type Reply = { id: number } & ({ answer: Answer } | { failure: string });

/** `since` is when the review arrived, so that those waiting in the queue can share one re-read. */
export function answerWorker(port: MessagePort, { schemas, modes }: Sources, since: number): void {
  const answer = async (question: Question): Promise<Answer> => {
    if (!('type' in question)) {
      const { namespace } = question;
      return question.reread && modes.reread ? modes.reread(namespace, since) : modes.lookup(namespace);
    }
    const { type } = question;
    const kind = await (question.reread && schemas.reread
      ? schemas.reread(type, since)
      : schemas.lookup(type));
    if (kind === undefined) return undefined;
    return (kind.revision ?? '') === question.has
      ? 'unchanged'
      : ({ ...kind, schemaOf: undefined } as PlainKind);
  };
  port.on('message', ({ id, question }: { id: number; question: Question }) => {
    answer(question).then(
      (found) => port.postMessage({ id, answer: found }),
      (error: unknown) => port.postMessage({ id, failure: failureOf({}, error).reason }),
    );
  });
}

/** Gives the sources for each review in a worker. Schemas stay built from one review to the next. */
export function workerSources(): (port: MessagePort) => Sources {
  const kinds = new LRUCache<string, Kind>({ max: 200 });
  return (port) => {
    const waiting: ((reply: Reply) => void)[] = [];
    port.on('message', (reply: Reply) => waiting[reply.id]?.(reply));
    const ask = async (question: Question): Promise<Answer> => {
      const reply = await new Promise<Reply>((resolve) =>
        port.postMessage({ id: waiting.push(resolve) - 1, question }),
      );
      if ('failure' in reply) throw new UnavailableError(reply.failure);
      return reply.answer;
    };
    const kindOf = (reread: boolean) => async (type: TypeName) => {
      const known = kinds.get(groupKindOf(type));
      const answer = await ask({ reread, type, has: known ? (known.revision ?? '') : null });
      if (typeof answer !== 'object') return answer === 'unchanged' ? known : undefined;
      const kind = openKind(answer, answer.components, answer.revision);
      kinds.set(groupKindOf(type), kind);
      return kind;
    };
    const modeOf = (reread: boolean) => (namespace: string | undefined) =>
      ask({ reread, namespace }) as Promise<Mode>;
    return {
      schemas: { lookup: kindOf(false), reread: kindOf(true) },
      modes: { lookup: modeOf(false), reread: modeOf(true) },
    };
  };
}
