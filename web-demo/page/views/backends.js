// The panel on backends: what the browser has, where the model runs, and how fast each backend is.
import { browser } from "../capabilities.js";
import { barChart } from "./bars.js";
import { byId, element, fill } from "./dom.js";
import { count, duration } from "./format.js";

const DEVICES = { webnn: "WebNN", webgpu: "WebGPU" };

/**
 * @param {import("tensorlane").Placement} placement
 * @param {string} [device] the one that took part, if that is known
 */
function placementName({ backend, threads }, device = "An accelerator") {
  const wasm = `WebAssembly, ${count(threads, "thread")}`;
  return { ...DEVICES, wasm, mixed: `${device} and ${wasm}`, reference: "Reference" }[backend] ?? backend;
}

/**
 * After one run, a model may still be waiting for a trial of a device that the probe has found missing. The list of
 * capabilities gives the browser's own reason.
 * @param {import("tensorlane").Reason} reason
 */
function explain({ code, message }) {
  const [name] = code.split("-");
  const device = name in DEVICES ? browser.capabilities?.[name] : undefined;
  if (device?.available === false) return `${DEVICES[name]} is not available in this browser.`;
  return device?.software && code.endsWith("deferred") ? `${DEVICES[name]} has only a software adapter here.` : message;
}

/** @param {import("tensorlane").Capabilities["webgpu"]} webgpu */
function adapterName({ software, vendor, architecture }) {
  return [vendor, architecture, software && "(software)"].filter(Boolean).join(" ");
}

/** @param {import("tensorlane").Capabilities} capabilities */
export function showCapabilities({ webnn, webgpu, wasm }) {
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
    row("WebGPU", webgpu.available, webgpu.reason ?? adapterName(webgpu)),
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
  const reasons = placement.reasons.map(explain);
  if (asked !== "auto") reasons.unshift("You asked for this backend.");
  else if (placement.backend !== "wasm")
    reasons.unshift("In a trial, it gave the same answer as WebAssembly, and was faster.");
  fill(
    byId("placement"),
    element("p.running", placementName(placement, DEVICES[asked])),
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
          label: placementName(placement, name),
          value: duration(milliseconds),
          length: milliseconds > 0 ? best / milliseconds : 1,
        },
  );
  fill(byId("speeds"), bars.length > 0 && barChart(bars), element("p.note", note));
}
