/** Things that several programs use. Each lasts until the last of them lets go. */
export class Shared<T> {
  readonly #entries = new Map<string, { item: T; users: number }>();
  readonly #free: ((item: T) => void) | undefined;

  constructor(free?: (item: T) => void) {
    this.#free = free;
  }

  /** Adds the function that lets go of it to `releases`. */
  take(key: string, make: () => T, releases: (() => void)[]): T {
    const entry = this.#entries.get(key) ?? { item: make(), users: 0 };
    this.#entries.set(key, entry);
    entry.users++;
    releases.push(() => {
      if (--entry.users > 0) return;
      this.#entries.delete(key);
      this.#free?.(entry.item);
    });
    return entry.item;
  }
}
