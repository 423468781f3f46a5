// The panel on backends: what the browser has, where the model runs, and how fast each backend is.
import { browser } from "../capabilities.js";
import { barChart } from "./bars.js";
import { byId, element, fill } from "./dom.js";
import { count, duration } from "./format.js";

/** The list of capabilities gives the browser's own reason. */
const NO_WEBNN = "WebNN is not available in this browser, so the model runs on the CPU.";

/** @param {import("tensorlane").Placement} placement */
function placementName({ backend, threads }) {
  const wasm = `WebAssembly, ${count(threads, "thread")}`;
  return { webnn: "WebNN", wasm, mixed: `WebNN and ${wasm}`, reference: "Reference" }[backend] ?? backend;
}

/** @param {import("tensorlane").Capabilities} capabilities */
export function showCapabilities({ webnn, wasm }) {
  const row = (name, present, note) =>
    element(
      "li",
      element("span", name),
      present ? element("b.yes", "Yes") : element("b.no", "No"),
      note && element("small", note),
    );
  const layout = webnn.preferredInputLayout ? `, prefers ${webnn.preferredInputLayout.toUpperCase()}` : "";
  fill(
    byId("probe"),
    row(
      "WebNN",
      webnn.available,
      webnn.reason ?? (webnn.operators && count(webnn.operators.length, "operator") + layout),
    ),
    row("SIMD", wasm.simd, !wasm.simd && wasm.reason),
    row("Relaxed SIMD", wasm.relaxedSimd),
    row("Threads", wasm.threads, wasm.simd && wasm.reason),
  );
}

/**
 * @param {import("tensorlane").Placement} [placement]
 * @param {string} [asked] the `backend` option
 */
export function showPlacement(placement, asked) {
  if (!placement) return void fill(byId("placement"), element("p.note", "No model is running."));
  // After one run, a model may still be waiting for a trial of a WebNN that the probe has found missing.
  const isMissing = (code) =>
    code === "webnn-unavailable" || (code.startsWith("webnn") && browser.capabilities?.webnn.available === false);
  const reasons = placement.reasons.map(({ code, message }) => (isMissing(code) ? NO_WEBNN : message));
  if (asked !== "auto") reasons.unshift("You asked for this backend.");
  else if (["webnn", "mixed"].includes(placement.backend))
    reasons.unshift("In a trial, WebNN gave the same answer as WebAssembly, and was faster.");
  fill(
    byId("placement"),
    element("p.running", placementName(placement)),
    reasons.map((reason) => element("p.note", reason)),
  );
}

/**
 * @param {import("../speed.js").Speed[]} speeds
 * @param {string} [note]
 */
export function showSpeeds(speeds, note = "Time this model on each backend that the browser has.") {
  const best = Math.min(...speeds.map(({ milliseconds }) => milliseconds ?? Infinity));
  const bars = speeds.map(({ name, placement, milliseconds, obstacle }) =>
    obstacle
      ? { label: name, value: "Not timed", note: obstacle }
      : {
          label: placementName(placement),
          value: duration(milliseconds),
          length: milliseconds > 0 ? best / milliseconds : 1,
        },
  );
  fill(byId("speeds"), bars.length > 0 && barChart(bars), element("p.note", note));
}
