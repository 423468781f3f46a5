import * as common from "onnxruntime-common";
import { redirectRequire } from "#require-hook";
import { listSupportedBackends } from "./backend.js";
import { hideUnreadCaches } from "./kept.js";

/** transformers.js looks for a runtime under this global while it is being imported. */
const RUNTIME = Symbol.for("onnxruntime");

const scope = globalThis as { [RUNTIME]?: object };

let runtime: object | undefined;

function publish(): void {
  scope[RUNTIME] = runtime ??= { ...common, listSupportedBackends };
}

/**
 * transformers.js refuses its own default device if it finds the global. In Node it requires its runtime just before it
 * looks, so the global can be absent for that moment. Where `require` cannot be redirected, the global stays.
 */
function standInForNode(): unknown {
  Reflect.deleteProperty(scope, RUNTIME);
  queueMicrotask(publish);
  hideUnreadCaches();
  return runtime;
}

/**
 * Makes transformers.js run on Tensorlane, if it is imported afterwards. In Node, `require("onnxruntime-node")` gives this
 * API from then on. In a page, transformers.js then needs the option `device: "auto"`.
 */
export function install(): void {
  if (!runtime) redirectRequire("onnxruntime-node", standInForNode);
  publish();
}
