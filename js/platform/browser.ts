import type { Platform } from "./types.js";

export const platform: Platform = {
  files(variant) {
    switch (variant) {
      case "relaxed":
        return { glue: import("./wasm/relaxed.web.glue.js"), wasm: new URL("./wasm/relaxed.wasm", import.meta.url) };
      case "fixed":
        return { glue: import("./wasm/fixed.web.glue.js"), wasm: new URL("./wasm/fixed.wasm", import.meta.url) };
      case "plain":
        return { glue: import("./wasm/plain.web.glue.js"), wasm: new URL("./wasm/plain.wasm", import.meta.url) };
    }
  },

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
