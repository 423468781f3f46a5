// Lets a host say where the package's own files are, and list them.
import { platform } from "#platform";
import { TensorlaneError } from "../errors.js";
import type { Asset } from "../platform/assets.js";
import type { Configuration } from "../types.js";
import { locate, setLocateFile } from "../wasm/assets.js";
import { adoptedCore, adoptModules, chooseVariant } from "../wasm/variants.js";
import { checkOptions, CONFIGURE_RULES } from "./options.js";

/**
 * Configures a host that has moved the package's files, or cannot compile them. Call it before the first load, or after
 * one that failed or was aborted. A setting that is left out stays as it was, and one that is `undefined` is cleared.
 */
export function configure(options: Configuration): void {
  checkOptions("configure", options, CONFIGURE_RULES);
  if ("wasm" in options && !adoptModules([options.wasm ?? []].flat())) {
    const expected =
      "relaxed.wasm, fixed.wasm or plain.wasm of this version of Tensorlane, and any other of its wasm files";
    throw new TensorlaneError("invalid-option", `configure: the option "wasm" must be compiled from ${expected}`);
  }
  if ("locateFile" in options) setLocateFile(options.locateFile);
}

/** Lists the URLs of the files that the package may fetch on this engine, for a service worker to cache. */
export function assetUrls(): string[] {
  // Only a load shows whether the device has room for a shared memory, so the plain build may always be needed.
  const variants = [...new Set([chooseVariant(), "plain"] as const)].filter((variant) => !adoptedCore(variant));
  const assets: Asset[] = [...variants, "thread", "worker"];
  if (platform.name === "browser") assets.push("builder", "webgpu", "planner");
  return assets.map((asset) => locate(asset).href);
}
