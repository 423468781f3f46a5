// Chooses what the main page offers after an error: only a step that can work.
import { browser } from "./capabilities.js";
import { byId } from "./views/dom.js";

/** These can come of the backend that was asked for. */
const OF_A_BACKEND = ["backend-unavailable", "backend-failed", "unsupported-operator"];

/**
 * @param {{ code?: string, isFinal?: boolean }} error `isFinal` if no backend could run the model
 * @param {() => void} recompile
 * @returns {import("./views/error.js").Remedy}
 */
export function remedyFor({ code, isFinal }, recompile) {
  if (isFinal || browser.capabilities?.wasm.simd === false) return {};
  if (["webnn", "webgpu"].includes(byId("backend").value) && OF_A_BACKEND.includes(code)) {
    const useAutomatic = () => {
      byId("backend").value = "auto";
      recompile();
    };
    return { action: ["Use the automatic backend", useAutomatic] };
  }
  // On any other backend, these mean that a file did not arrive or that the worker stopped.
  const mayPass = ["fetch-failed", "backend-unavailable", "backend-failed"].includes(code);
  return mayPass ? { action: ["Try again", recompile] } : {};
}
