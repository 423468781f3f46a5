// Where the package's wasm and worker files are.
import { platform } from "#platform";
import { messageOf, TensorlaneError } from "../errors.js";
import type { Asset } from "../platform/assets.js";
import type { Configuration } from "../types.js";
import { publicPart, safeCause } from "../util/redact.js";

let locateFile: Configuration["locateFile"];

/** Sets the function that says where a host has moved the package's files. */
export function setLocateFile(locator: Configuration["locateFile"]): void {
  locateFile = locator;
}

function nameOf(asset: Asset): string {
  if (asset === "planner") return "webgpu.wasm";
  return ["thread", "worker", "builder", "webgpu"].includes(asset) ? `${platform.name}.${asset}.js` : `${asset}.wasm`;
}

/** `file` is a name or a URL, to which a bundler may have added a hash. */
function remediesFor(file: string): string {
  const isCore = /(relaxed|fixed|plain)[^/]*\.wasm/.test(file);
  return `configure({ locateFile })${isCore ? ", or pass its module to configure({ wasm })" : ""}`;
}

export function locate(asset: Asset): URL {
  return locateNamed(nameOf(asset), () => platform.assetUrl(asset));
}

/** `shipped` gives the file's default URL, which a host may override. */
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

/**
 * Gives the URLs of the files that the worker may need, by name. The worker cannot find them itself once a bundler has
 * renamed them.
 */
export function locateForWorker(): Record<string, string> {
  const urls: Record<string, string> = {};
  for (const asset of ["thread", "plain", "webgpu", "planner"] as const) {
    try {
      urls[nameOf(asset)] = locate(asset).href;
    } catch {
      // The worker reports the problem if it ever needs the file.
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

/** Imports a script that few pages need. scripts/lib/bundle.js tells bundlers to leave this import alone. */
export async function importScript<Exports>(asset: "builder" | "webgpu"): Promise<Exports> {
  const url = locate(asset);
  try {
    return (await import(url.href)) as Exports;
  } catch (cause) {
    throw cannotLoad(url, cause);
  }
}
