import fixed from "#glue/fixed.web";
import plain from "#glue/plain.web";
import relaxed from "#glue/relaxed.web";
import type { Asset } from "./assets.js";
import type { Platform } from "./types.js";

// It is no member of `platform`, so that the worker's bundle leaves it out.
export { storeFor } from "./browser-store.js";

/** To a bundler the scripts are plain files, which it copies. They import nothing. */
const URLS: Record<Asset, () => URL> = {
  relaxed: () => new URL("./wasm/relaxed.wasm", import.meta.url),
  fixed: () => new URL("./wasm/fixed.wasm", import.meta.url),
  plain: () => new URL("./wasm/plain.wasm", import.meta.url),
  thread: () => new URL("./browser.thread.js", import.meta.url),
  worker: () => new URL("./browser.worker.js", import.meta.url),
  builder: () => new URL("./browser.builder.js", import.meta.url),
  webgpu: () => new URL("./browser.webgpu.js", import.meta.url),
  planner: () => new URL("./wasm/webgpu.wasm", import.meta.url),
};

function resolve(location: string | URL): URL {
  return new URL(new Request(location).url);
}

/**
 * The object URLs of stub scripts, by the script that each imports. An object URL lasts as long as the page, so each is
 * made once.
 */
const importers = new Map<string, string>();

/** A worker's script must have the page's origin, but it may import one that has another. */
function spawn(url: URL, name: string): Worker {
  const { href, origin } = url;
  if (origin !== self.origin && !importers.has(href))
    importers.set(href, URL.createObjectURL(new Blob([`import ${JSON.stringify(href)}`], { type: "text/javascript" })));
  return new Worker(importers.get(href) ?? url, { type: "module", name });
}

export const platform: Platform = {
  name: "browser",
  glue: (variant) => ({ relaxed, fixed, plain })[variant],
  assetUrl: (asset) => URLS[asset](),
  // Vite's development server moves a package's script into its cache, and leaves the other files behind.
  // Next.js gives an object like a URL, whose `href` is only a path.
  mendUrl: ({ href }) => resolve(href.replace(/\/\.vite\/deps\/(?=wasm\/|browser\.)/, "/tensorlane/dist/")),
  resolve,
  startThread: (url, variant) => spawn(url, `em-pthread ${variant}`),

  startWorker(url, receive, fail) {
    const worker = spawn(url, "tensorlane");
    worker.onmessage = ({ data }) => {
      receive(data);
    };
    worker.onerror = ({ message }: Partial<ErrorEvent>) => {
      fail(new Error(message ?? "its script did not load"));
    };
    return {
      post(message, transfer = []) {
        worker.postMessage(message, transfer);
      },
      hold: () => undefined,
      stop() {
        worker.terminate();
      },
    };
  },

  linkToParent(receive) {
    addEventListener("message", ({ data }) => {
      receive(data);
    });
    return (message, transfer = []) => {
      postMessage(message, { transfer });
    };
  },

  identify: async (location) => Promise.resolve(resolve(location).href),

  cores: () => navigator.hardwareConcurrency || 1,

  workerObstacle: () => (typeof Worker === "function" ? undefined : "Workers cannot be started from here"),

  threadObstacle: () =>
    globalThis.crossOriginIsolated
      ? undefined
      : "Threads need cross-origin isolation. Serve the page with the headers " +
        '"Cross-Origin-Opener-Policy: same-origin" and "Cross-Origin-Embedder-Policy: require-corp"',
};
