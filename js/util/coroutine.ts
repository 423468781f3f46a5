/** Work that yields each promise that it has to wait for. */
export type Coroutine<T> = Generator<Promise<unknown>, T, unknown>;

async function resume<T>(work: Coroutine<T>, waiting: Promise<unknown>): Promise<T> {
  let state: IteratorResult<Promise<unknown>, T> = { value: waiting };
  while (!state.done) {
    state = await state.value.then(
      (value) => work.next(value),
      (error: unknown) => work.throw(error),
    );
  }
  return state.value;
}

/** Runs the work as an async function would, but gives its result at once if it never has to wait. */
export function drive<T>(work: Coroutine<T>): T | Promise<T> {
  const state = work.next();
  return state.done ? state.value : resume(work, state.value);
}

/** `yield* settled(value)` is a coroutine's `await value`. */
export function* settled<T>(value: T | Promise<T>): Coroutine<T> {
  return value instanceof Promise ? ((yield value) as T) : value;
}
