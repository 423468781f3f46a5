import type { Platform } from "./types.js";

export const platform: Platform = {
  importGlue(variant) {
    if (variant === "relaxed") return import("./wasm/relaxed.web.glue.js");
    return variant === "fixed" ? import("./wasm/fixed.web.glue.js") : import("./wasm/plain.web.glue.js");
  },

  wasmUrl(variant) {
    if (variant === "relaxed") return new URL("./wasm/relaxed.wasm", import.meta.url);
    return variant === "fixed"
      ? new URL("./wasm/fixed.wasm", import.meta.url)
      : new URL("./wasm/plain.wasm", import.meta.url);
  },

  startWorker(receive, fail) {
    const worker = new Worker(new URL("./browser.worker.js", import.meta.url), { type: "module" });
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

  identify: async (location) => Promise.resolve(new Request(location).url),

  async compileWasm(url) {
    const response = await fetch(url);
    if (!response.ok) throw new Error(`the server answered ${response.status}`);
    // Streaming insists on the media type, which not every server sends.
    if (response.headers.get("Content-Type") === "application/wasm") return WebAssembly.compileStreaming(response);
    return WebAssembly.compile(await response.arrayBuffer());
  },

  cores: () => navigator.hardwareConcurrency || 1,

  threadObstacle() {
    if (!globalThis.crossOriginIsolated) {
      return (
        "Threads need cross-origin isolation. Serve the page with the headers " +
        '"Cross-Origin-Opener-Policy: same-origin" and "Cross-Origin-Embedder-Policy: require-corp"'
      );
    }
    return typeof Worker === "function" ? undefined : "Workers cannot be started from here";
  },
};
