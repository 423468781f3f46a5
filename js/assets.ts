// Where the package's wasm and worker files are.
import { platform } from "#platform";

import { chooseVariant, type Variant } from "./core/variants.js";
import { messageOf, TensorlaneError } from "./errors.js";
import { checkOptions, CONFIGURE_RULES } from "./options.js";
import type { Configuration } from "./types.js";

export type Asset = Variant | "thread" | "worker" | "builder";

let locateFile: Configuration["locateFile"];

export function locate(asset: Asset): URL {
  const name = ["thread", "worker", "builder"].includes(asset) ? `${platform.name}.${asset}.js` : `${asset}.wasm`;
  return locateNamed(name, () => platform.assetUrl(asset));
}

/** `shipped` gives where the file is unless a host has moved it. */
export function locateNamed(name: string, shipped: () => URL): URL {
  try {
    const moved = locateFile?.(name);
    if (moved !== undefined) return platform.resolve(moved);
    return platform.mendUrl?.(shipped()) ?? shipped();
  } catch (cause) {
    const problem = `Cannot tell where Tensorlane's ${name} is: ${messageOf(cause)}. Give its URL with configure({ locateFile })`;
    throw new TensorlaneError("backend-unavailable", problem, { cause });
  }
}

export function cannotLoad({ href }: URL, cause: unknown): TensorlaneError {
  const advice = "Serve that file as it is in the package, or say where it is with configure({ locateFile })";
  return new TensorlaneError(
    "backend-unavailable",
    `Cannot load Tensorlane's ${href}: ${messageOf(cause)}. ${advice}`,
    { cause },
  );
}

/** For a host that has moved the package's files. Call it before the first load, or after one that failed or was aborted. */
export function configure(options: Configuration): void {
  checkOptions("configure", options, CONFIGURE_RULES);
  ({ locateFile } = options);
}

/** The URLs of the files that the package may fetch on this engine, for a service worker to keep. */
export function assetUrls(): string[] {
  const assets: Asset[] = [chooseVariant(), "thread", "worker"];
  if (platform.name === "browser") assets.push("builder");
  return assets.map((asset) => locate(asset).href);
}
