// How long a check waits for the cluster. What is not answered by then is unknown.
import { UnavailableError } from '../schema/kind.js';
import { gapOf } from './failure.js';

/** Once a denial is certain, more answers only make its message longer. */
const MS_AFTER_DENIAL = 500;

/** An answer, or why there is none. */
export type Known<Value> = { value: Value } | { unread: string };

export interface Patience {
  ask: <Value>(question: () => Value | Promise<Value>) => Promise<Known<Value>>;
  onDenial: () => void;
  stop: () => void;
}

/** `end` is by `Date.now()`. Without it, as on the command line, every answer is waited for. */
export function patienceUntil(end: number | undefined): Patience {
  const waiting = new Set<(error: Error) => void>();
  const late = (): Error => new UnavailableError('the API server did not answer in time');
  let [limit, isOver] = [end, false];
  let timer: NodeJS.Timeout | undefined;
  const setTimer = (): void => {
    clearTimeout(timer);
    if (limit === undefined) return;
    timer = setTimeout(
      () => {
        isOver = true;
        for (const reject of waiting) reject(late());
      },
      Math.max(0, limit - Date.now()),
    );
  };
  const wait = <Value>(question: () => Value | Promise<Value>): Promise<Value> =>
    new Promise((resolve, reject) => {
      if (isOver) throw late();
      if (timer === undefined) setTimer();
      waiting.add(reject);
      void Promise.try(question)
        .then(resolve, reject)
        .finally(() => waiting.delete(reject));
    });
  return {
    ask: (question) =>
      wait(question).then(
        (value) => ({ value }),
        (error: unknown) => ({ unread: gapOf(error).reason }),
      ),
    onDenial: () => {
      if (limit === undefined || limit <= Date.now() + MS_AFTER_DENIAL) return;
      limit = Date.now() + MS_AFTER_DENIAL;
      setTimer();
    },
    stop: () => {
      clearTimeout(timer);
      limit = undefined;
    },
  };
}
