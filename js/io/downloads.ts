import type { SourceOptions } from "../types.js";
import { abortable } from "../util/abort.js";

type Watcher = NonNullable<SourceOptions["onProgress"]>;

interface Download<T> {
  controller: AbortController;
  /** There is one watcher for each caller that waits. */
  watchers: Set<Watcher>;
  result?: Promise<T>;
}

/**
 * Lets simultaneous callers share a download, which is stopped when the last of them gives up. Once any has given up,
 * later callers get a new one, since the reason may be that this one has stalled.
 */
export class Downloads<T> {
  readonly #active = new Map<string, Download<T>>();

  /** A caller's signal, or an exception from its `onProgress`, rejects its own promise and no other. */
  async join(
    key: string,
    { signal, onProgress }: SourceOptions,
    start: (signal: AbortSignal, onProgress: Watcher) => Promise<T>,
  ): Promise<T> {
    signal?.throwIfAborted();
    const download: Download<T> = this.#active.get(key) ?? { controller: new AbortController(), watchers: new Set() };
    this.#active.set(key, download);
    const { controller, watchers } = download;
    let watcher!: Watcher;
    const result = new Promise<T>((resolve, reject: (error: Error) => void) => {
      watcher = (progress) => {
        try {
          onProgress?.(progress);
        } catch (error) {
          reject(error as Error);
        }
      };
      watchers.add(watcher);
      download.result ??= start(controller.signal, (progress) => {
        for (const each of watchers) each(progress);
      });
      download.result.then(resolve, reject);
    });
    try {
      return await abortable(result, signal);
    } catch (error) {
      if (watchers.size === 1) controller.abort(error);
      throw error;
    } finally {
      watchers.delete(watcher);
      if (this.#active.get(key) === download) this.#active.delete(key);
    }
  }
}
