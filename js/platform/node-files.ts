// Finds the package's own files on disk, wherever a server's bundler has left them.
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import type { Asset } from "./assets.js";

/** The paths are literal, for bundlers to follow. Node has the builder and WebGPU's script in its main bundle. */
export function shippedUrl(asset: Asset): URL {
  if (asset === "thread") return new URL("./node.thread.js", import.meta.url);
  if (asset === "worker") return new URL("./node.worker.js", import.meta.url);
  if (asset === "planner") return new URL("./wasm/webgpu.wasm", import.meta.url);
  if (asset === "relaxed") return new URL("./wasm/relaxed.wasm", import.meta.url);
  if (asset === "fixed") return new URL("./wasm/fixed.wasm", import.meta.url);
  return new URL("./wasm/plain.wasm", import.meta.url);
}

/** webpack turns this into Node's own `require`. */
declare const __non_webpack_require__: (name: "path") => { join: typeof join };

/**
 * With webpack, Next.js gives a server the path from which a page would fetch the file. The installed package still has
 * the file, in one of two places: where it was at build time, which webpack writes for `import.meta.url`, or in the
 * application's folder if that has moved.
 */
function pathsInNext(name: string): string[] {
  const path = name.endsWith(".wasm") ? `wasm/${name}` : name;
  return [
    join(dirname(fileURLToPath(import.meta.url)), path),
    // Next.js lists the files that a deployment needs by reading its built code, where it understands only this form.
    __non_webpack_require__("path").join(process.cwd(), "node_modules/tensorlane/dist", path),
  ];
}

export function findFile({ href }: URL, name: string): URL {
  const paths = !href.startsWith("file:") && href.includes("/_next/") ? pathsInNext(name) : [fileURLToPath(href)];
  const found = paths.find((path) => existsSync(path));
  if (found === undefined) throw new Error(`there is no ${paths.join(" and no ")}`);
  return pathToFileURL(found);
}
