import { abortable } from "./abort.js";

const TICKS = 5;

export class Timeout extends Error {}

/**
 * Calls `expire` after `seconds`, unless the function that it returns is called first. It counts timer ticks, so that a
 * period in which this thread is busy, and could not have received an answer, costs only one tick. The count starts
 * again whenever `progress` gives a new number.
 */
export function deadline(seconds: number, expire: (error: Error) => void, progress = () => 0): () => void {
  let [ticks, last] = [0, progress()];
  const tick = () => {
    const now = progress();
    ticks = now === last ? ticks + 1 : 0;
    last = now;
    if (ticks < TICKS) return;
    cancel();
    expire(new Timeout(`no answer within ${seconds} seconds`));
  };
  const timer = setInterval(tick, (1000 * seconds) / TICKS);
  const cancel = () => {
    clearInterval(timer);
  };
  return cancel;
}

/** Aborts the controller at a deadline. */
export function abortAfter(seconds: number, controller: AbortController): () => void {
  return deadline(seconds, (error) => {
    controller.abort(error);
  });
}

/** Settles as `work` does, unless the deadline comes first. A result that comes too late goes to `discard`. */
export function withDeadline<T>(seconds: number, work: Promise<T>, discard?: (late: T) => unknown): Promise<T> {
  const patience = new AbortController();
  return abortable(work, patience.signal, discard).finally(abortAfter(seconds, patience));
}
