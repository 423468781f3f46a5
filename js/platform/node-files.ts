// Finds the package's own files on disk, wherever a server's bundler has left them.
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

import type { Asset } from "../assets.js";

/** The paths are literal, for bundlers to follow. Node has the builder in its main bundle. */
export function shippedUrl(asset: Asset): URL {
  if (asset === "thread") return new URL("./node.thread.js", import.meta.url);
  if (asset === "worker") return new URL("./node.worker.js", import.meta.url);
  if (asset === "relaxed") return new URL("./wasm/relaxed.wasm", import.meta.url);
  if (asset === "fixed") return new URL("./wasm/fixed.wasm", import.meta.url);
  return new URL("./wasm/plain.wasm", import.meta.url);
}

/**
 * With webpack, Next.js gives a server the path from which a page would fetch the file. The installed package still has it: where
 * it was when the application was built, or in the application's folder if that has moved. Next.js reads the second path
 * when it lists the files that a deployment needs.
 */
function installedPaths(name: string): string[] {
  const built = dirname(fileURLToPath(import.meta.url));
  return name.endsWith(".wasm")
    ? [join(built, "wasm", name), join(process.cwd(), "node_modules/tensorlane/dist/wasm", name)]
    : [join(built, name), join(process.cwd(), `node_modules/tensorlane/dist/node.${name.slice(5, -3)}.js`)];
}

export function findFile({ href }: URL, name: string): URL {
  const paths = href.startsWith("/") ? installedPaths(name) : [fileURLToPath(href)];
  const found = paths.find((path) => existsSync(path));
  if (found === undefined) throw new Error(`there is no ${paths.join(" and no ")}`);
  return pathToFileURL(found);
}
