import { afterAll, afterEach, beforeAll } from "@jest/globals";
import { startServer } from "./server.js";
import { NEGATE } from "./tflite.js";

/**
 * Starts a browser for the tests of the enclosing block. Gives a function that opens a page on a server of its own,
 * which has the options of `startServer` and serves /negate.tflite. Both are closed after the test.
 */
export function usePages(launch) {
  const opened = [];
  let browser;
  beforeAll(async () => {
    browser = await launch();
  });
  afterEach(() => Promise.all(opened.splice(0).map((each) => each.close())));
  afterAll(() => browser?.close());

  return async ({ routes = {}, ...options } = {}) => {
    const server = await startServer({ ...options, routes: Object.assign(routes, { "/negate.tflite": NEGATE }) });
    const page = await browser.open(server.url);
    opened.push(page, server);
    return { page, server };
  };
}

/** For `page.evaluate`: runs /negate.tflite once. Gives its last output and the placement, or the error. */
export async function negateInPage(options) {
  const { loadModel } = await import("tensorlane");
  try {
    const model = await loadModel("negate.tflite", options);
    const { y } = await model.run(Float32Array.of(1, 2, 3, 4));
    await model.dispose();
    return { last: y.data[3], ...model.placement };
  } catch ({ code, message }) {
    return { code, message };
  }
}

export const probeInPage = async () => (await import("tensorlane")).probeCapabilities();

/** For `page.evaluate`: makes WebNN say that it prefers NCHW, as it does on Windows and macOS. */
export function preferChannelsFirst() {
  const { prototype } = globalThis.MLContext;
  const { opSupportLimits } = prototype;
  prototype.opSupportLimits = function () {
    return { ...opSupportLimits.call(this), preferredInputLayout: "nchw" };
  };
}

/** For `page.evaluate`: runs /accumulator until "auto" has decided where it runs, and gives that placement. */
export async function settleInPage(options) {
  const model = await (await import("tensorlane")).loadModel("/accumulator", options);
  do await model.run({ x: { data: new Float32Array(64 * 128).fill(1), shape: [64, 1, 128] } });
  while (model.placement.reasons.some(({ code }) => code.endsWith("deferred")));
  return model.placement;
}
