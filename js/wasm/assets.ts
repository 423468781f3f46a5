// Where the package's wasm and worker files are.
import { platform } from "#platform";

import { adoptCore, adoptedCore, chooseVariant, type Variant, variantOf } from "./variants.js";
import { messageOf, TensorlaneError } from "../errors.js";
import { publicPart, safeCause } from "../io/redact.js";
import { checkOptions, CONFIGURE_RULES } from "../api/options.js";
import type { Configuration } from "../types.js";

export type Asset = Variant | "thread" | "worker" | "builder";

let locateFile: Configuration["locateFile"];

function nameOf(asset: Asset): string {
  return ["thread", "worker", "builder"].includes(asset) ? `${platform.name}.${asset}.js` : `${asset}.wasm`;
}

/** `file` is a name or a URL, to which a bundler may have added a hash. */
function remediesFor(file: string): string {
  const isCore = /(relaxed|fixed|plain)[^/]*\.wasm/.test(file);
  return `configure({ locateFile })${isCore ? ", or pass its module to configure({ wasm })" : ""}`;
}

export function locate(asset: Asset): URL {
  return locateNamed(nameOf(asset), () => platform.assetUrl(asset));
}

/** `shipped` gives where the file is unless a host has moved it. */
export function locateNamed(name: string, shipped: () => URL): URL {
  try {
    const moved = locateFile?.(name);
    return moved === undefined ? platform.mendUrl(shipped(), name) : platform.resolve(moved);
  } catch (error) {
    const cause = safeCause(error, "");
    const problem = `Cannot tell where Tensorlane's ${name} is: ${messageOf(cause)}. Give its URL with ${remediesFor(name)}`;
    throw new TensorlaneError("backend-unavailable", problem, { cause });
  }
}

/** The URLs of the files that the worker may need, by name. It cannot find them itself once a bundler has renamed them. */
export function locateForWorker(): Record<string, string> {
  const urls: Record<string, string> = {};
  for (const asset of ["thread", "plain"] as const) {
    try {
      urls[nameOf(asset)] = locate(asset).href;
    } catch {
      // The worker reports the lack if it comes to need the file.
    }
  }
  return urls;
}

export function cannotLoad(url: URL, error: unknown): TensorlaneError {
  const [href, cause] = [publicPart(url.href), safeCause(error, url.href)];
  const advice = `Serve that file as it is in the package, or say where it is with ${remediesFor(href)}`;
  return new TensorlaneError(
    "backend-unavailable",
    `Cannot load Tensorlane's ${href}: ${messageOf(cause)}. ${advice}`,
    { cause },
  );
}

function adopt(module: WebAssembly.Module | undefined): void {
  const variant = module && variantOf(module);
  if (module && !variant) {
    const expected = "relaxed.wasm, fixed.wasm or plain.wasm of this version of Tensorlane";
    throw new TensorlaneError("invalid-option", `configure: the option "wasm" must be compiled from ${expected}`);
  }
  adoptCore(variant && { variant, module });
}

/**
 * For a host that has moved the package's files, or cannot compile them. Call it before the first load, or after one that failed
 * or was aborted. A setting that is left out stays as it was, and one that is `undefined` is cleared.
 */
export function configure(options: Configuration): void {
  checkOptions("configure", options, CONFIGURE_RULES);
  if ("wasm" in options) adopt(options.wasm);
  if ("locateFile" in options) ({ locateFile } = options);
}

/** The URLs of the files that the package may fetch on this engine, for a service worker to keep. */
export function assetUrls(): string[] {
  // Only a load shows whether the device has room for a shared memory, so the plain build may always be needed.
  const variants = [...new Set([chooseVariant(), "plain"] as const)].filter((variant) => !adoptedCore(variant));
  const assets: Asset[] = [...variants, "thread", "worker"];
  if (platform.name === "browser") assets.push("builder");
  return assets.map((asset) => locate(asset).href);
}
