import { reasonOf, type Connection } from './watch.js';

export interface Repeated {
  /** Runs the task again as soon as it is not running. */
  wake: () => void;
  /** Resolves when the task has first succeeded. */
  done: Promise<void>;
}

const RETRY_MS = 1000;
const WAKE_MS = 20;

/** Runs a task now, at an interval and on demand, never twice at once, and sooner after a failure. */
export function repeat(
  { log, signal }: Pick<Connection, 'log' | 'signal'>,
  what: string,
  intervalMs: number,
  task: () => Promise<void>,
): Repeated {
  let timer: NodeJS.Timeout | undefined;
  let woken = false;
  let failures = 0;
  let onSuccess = (): void => undefined;
  const done = new Promise<void>((resolve) => (onSuccess = resolve));
  const schedule = (delayMs: number): void => {
    if (!signal.aborted) timer = setTimeout(() => void run(), delayMs).unref();
  };
  const run = async (): Promise<void> => {
    timer = undefined;
    woken = false;
    try {
      await task();
      failures = 0;
      onSuccess();
    } catch (error) {
      // One failure is usually another replica winning a write.
      if (++failures % 30 === 2) log.warn({ reason: reasonOf(error) }, `could not ${what}; retrying`);
    }
    schedule(failures > 0 ? RETRY_MS : (woken as boolean) ? WAKE_MS : intervalMs);
  };
  const wake = (): void => {
    if (woken) return;
    woken = true;
    if (timer === undefined) return;
    clearTimeout(timer);
    schedule(WAKE_MS);
  };
  schedule(0);
  return { wake, done };
}
