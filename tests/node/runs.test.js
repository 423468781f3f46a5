// Overlapping runs, workers and progress.
import { afterAll, describe, expect, test } from "@jest/globals";
import { loadModel } from "tensorlane";
import { expectLoadsAndNegates, failure, withModel } from "../support/expectations.js";
import { abortWaitingRuns, SCENARIOS } from "../support/scenarios.js";
import { startServer } from "../support/server.js";
import { CUBIC, elementwise, NEGATE, RUNNING_SUM, writeModel } from "../support/tflite.js";

describe.each([{ backend: "wasm" }, { backend: "reference" }, { worker: true, threads: 2 }])("with %j", (options) => {
  test.each(Object.entries(SCENARIOS))("%s", async (_name, scenario) => {
    const [found, expected] = await scenario({ negate: NEGATE, runningSum: RUNNING_SUM }, options);
    expect(found).toEqual(expected);
  });
});

describe("a worker", () => {
  test("describes and refuses models as this thread does", async () => {
    const view = ({ inputs, outputs, placement }) => JSON.stringify([inputs, outputs, placement]);
    expect(await withModel(NEGATE, { worker: true }, view)).toBe(await withModel(NEGATE, {}, view));
    const mystery = writeModel(elementwise("Mystery", ["x"]));
    expect(await failure("unsupported-operator", () => loadModel(mystery, { worker: true }))).toMatch(/Mystery/);
    await expectLoadsAndNegates(NEGATE, { worker: true });
  });

  test("does not start a run that has been aborted", async () => {
    const [found, expected] = await abortWaitingRuns(CUBIC);
    expect(found).toEqual(expected);
  });

  test("has no runSync, and takes no WebNN from this thread", async () => {
    await withModel(NEGATE, { worker: true, backend: "wasm" }, (model) =>
      failure("invalid-option", () => model.runSync(new Float32Array(4))),
    );
    await failure("invalid-option", () =>
      loadModel(NEGATE, { worker: true, webnn: { ml: {}, MLGraphBuilder: class {} } }),
    );
  });
});

const halves = (headers) => (_request, response) => {
  response.writeHead(200, headers).write(NEGATE.subarray(0, 100));
  setTimeout(() => response.end(NEGATE.subarray(100)), 50);
};
const server = await startServer({
  routes: { "/sized": halves({ "Content-Length": NEGATE.length }), "/chunked": halves({}) },
});
afterAll(() => server.close());

describe("progress", () => {
  const total = NEGATE.length;

  test.each([
    ["a download", () => `${server.url}/sized`, { loaded: total, total }],
    ["a download of unknown length", () => `${server.url}/chunked`, { loaded: total }],
    ["a Blob", () => new Blob([NEGATE]), { loaded: total, total }],
    ["bytes", () => NEGATE, { loaded: total, total }],
  ])("of %s rises to the whole", async (_name, source, last) => {
    const seen = [];
    await expectLoadsAndNegates(source(), { onProgress: (progress) => seen.push(progress) });
    expect(seen.at(-1)).toEqual(last);
    expect(seen).toEqual(seen.toSorted((a, b) => a.loaded - b.loaded));
  });

  test.each([
    ["a download", () => `${server.url}/sized`],
    ["a Blob", () => new Blob([NEGATE])],
    ["a Response", () => new Response(NEGATE)],
    ["a file", () => new URL(import.meta.url)],
    ["bytes", () => NEGATE],
  ])("of %s passes on what the callback throws", async (_name, source) => {
    const mistake = new Error("mine");
    const onProgress = () => {
      throw mistake;
    };
    await expect(loadModel(source(), { onProgress })).rejects.toBe(mistake);
  });

  test("can end in an abort", async () => {
    const controller = new AbortController();
    const options = { signal: controller.signal, onProgress: () => controller.abort("enough") };
    await expect(loadModel(`${server.url}/sized`, options)).rejects.toBe("enough");
  });
});
