// A file goes into wasm memory as it arrives. downloads.test.js covers what the network may do meanwhile.
import { afterAll, beforeAll, describe, expect, test } from "@jest/globals";
import { loadModel } from "tensorlane";
import { file, inTurn, TAG, withServer } from "../support/faulty-server.js";
import { inNewProcess } from "../support/memory/child.js";
import { denseModel, tableModel } from "../support/memory/models.js";
import { offer } from "../support/memory/sources.js";
import { statisticsOf } from "../support/statistics.js";
import { NEGATE } from "../support/tflite.js";

describe("the peak memory of a load", () => {
  let offered;
  beforeAll(async () => (offered = await offer(denseModel(96))), 60_000);
  afterAll(() => offered.close());

  // The file and its packed weights are two copies. A third would cost 400 MB, and Node's own buffers take up to half that.
  test.each([
    ["a path", false],
    ["a URL without a length", true],
  ])(
    "from %s has no copy in JavaScript (worker: %s)",
    async (source, worker) => {
      const { result, idle, peak } = await inNewProcess("loadDense", ...offered.sources[source], { worker });
      expect(result).toBe(1);
      expect((peak - idle) / offered.size).toBeLessThan(2.5);
    },
    60_000,
  );
});

describe.each([false, true])("with worker: %s", (worker) => {
  const SIZE = 12e6;
  const valueAt = (index) => (index * 7 + (index >> 13)) % 251;
  const TABLE = tableModel(SIZE);
  for (let i = 0; i < SIZE; i++) TABLE[TABLE.length - SIZE + i] = valueAt(i);

  async function expectTable(source) {
    const model = await loadModel(source, { worker });
    for (let index = SIZE - 1; index >= 0; index -= 99_991)
      expect((await model.run(Int32Array.of(index))).y.data[0]).toBe(valueAt(index));
    await model.dispose();
  }

  /** Gives the table in chunks of uneven sizes, and calls `atEnd` in place of closing the stream. */
  function responseOf(headers, atEnd = (controller) => controller.close()) {
    let [sent, chunks] = [0, 0];
    const pull = (controller) => {
      if (sent >= TABLE.length) return atEnd(controller);
      return controller.enqueue(TABLE.slice(sent, (sent += [1, 70_001, 1_500_003][chunks++ % 3])));
    };
    return new Response(new ReadableStream({ pull }), { headers });
  }

  test.each([undefined, 1000, TABLE.length, 2 * TABLE.length])("a stated length of %s changes nothing", (length) =>
    expectTable(responseOf(length && { "Content-Length": length })),
  );

  test("files of unknown length grow side by side", () => Promise.all([1, 2, 3].map(() => expectTable(responseOf()))));

  test.each([
    ["goes on", TAG],
    ["starts again", {}],
  ])("a download that breaks off %s", (_, headers) =>
    withServer(inTurn(file(TABLE, headers, { most: 9e6 }), file(TABLE, headers)), (url) => expectTable(url)),
  );

  test("a load that fails or is aborted frees what it took", async () => {
    const witness = await loadModel(NEGATE, { worker });
    const { heap } = await statisticsOf(witness);
    const controller = new AbortController();
    const broken = responseOf({}, (stream) => stream.error(new Error("broken")));
    await expect(loadModel(broken, { worker })).rejects.toMatchObject({ code: "fetch-failed" });
    await expect(loadModel(new Blob([TABLE.subarray(1)]), { worker })).rejects.toMatchObject({ code: "invalid-model" });
    const endless = responseOf({}, () => controller.abort());
    await expect(loadModel(endless, { worker, signal: controller.signal })).rejects.toMatchObject({
      name: "AbortError",
    });
    await new Promise((resolve) => setImmediate(resolve));
    expect((await statisticsOf(witness)).heap - heap).toBeLessThan(1e5);
    await witness.dispose();
  });
});
