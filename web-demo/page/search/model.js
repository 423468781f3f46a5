// Keeps the search page's one model, and watches its download.
import { Index } from "./index.js";

/** The package waits longer before it drops a request by itself, but a visitor need not. */
const STALL_SECONDS = 5;

/**
 * @typedef {object} Watchers
 * @property {(progress: { loaded: number, total?: number }) => void} onProgress
 * @property {() => void} onStall is called when nothing has arrived for a while
 */

/** @type {{ url: string, loading: AbortController, index: Promise<Index>, state: "loading" | "stalled" | "ready" } | undefined} */
let model;

/** Frees the model, so that the next search loads it afresh. */
export function discardModel() {
  model?.loading.abort();
  model?.index.then(({ bert }) => bert.dispose()).catch(() => undefined);
  model = undefined;
}

/** Stops a download that is under way. A model that has loaded stays. */
export function cancelDownload() {
  if (model?.state !== "ready") discardModel();
}

/**
 * Gives the index of a model. A download of it that is making progress is shared, and one that has stalled or failed
 * starts again.
 * @param {string} url
 * @param {Watchers} watchers
 * @returns {Promise<Index>}
 */
export function indexOf(url, { onProgress, onStall }) {
  if (model?.url === url && model.state !== "stalled") return model.index;
  discardModel();
  const opened = (model = { url, loading: new AbortController(), state: "loading" });
  let timer;
  /** @param {boolean} awaitsBytes */
  function watch(awaitsBytes) {
    clearTimeout(timer);
    opened.state = "loading";
    if (!awaitsBytes) return;
    timer = setTimeout(() => {
      opened.state = "stalled";
      if (model === opened) onStall();
    }, 1000 * STALL_SECONDS);
  }
  watch(true);
  opened.index = Index.open(url, {
    signal: opened.loading.signal,
    onProgress(progress) {
      watch(progress.loaded !== progress.total);
      if (model === opened) onProgress(progress);
    },
  }).finally(() => clearTimeout(timer));
  opened.index.then(
    () => (opened.state = "ready"),
    () => model === opened && discardModel(),
  );
  return opened.index;
}
