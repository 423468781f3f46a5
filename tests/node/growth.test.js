// Sequences that grow: the answers are onnxruntime-web's, steps share a stage, and the cache stays in wasm.
import { describe, expect, test } from "@jest/globals";
import { loadModel } from "tensorlane";
import * as ort from "tensorlane/onnxruntime";
import { executeWith, repository } from "../package/consumer.js";
import { DECODERS, generation, IRREGULAR, seenIn, STEPS } from "../support/decoders.js";
import { inNewProcess } from "../support/memory/child.js";
import { kindsOfKernels, statisticsOf } from "../support/statistics.js";

function printedBy(program) {
  const flags = ["--expose-gc", "--input-type=module", "-e", program];
  return JSON.parse(executeWith({ cwd: repository, maxBuffer: Infinity }, process.execPath, ...flags).stdout);
}

// onnxruntime-web runs in a process of its own, since Jest's realms defeat its `instanceof`.
const PEER = `
  import * as ort from "onnxruntime-web";
  import { DECODERS, IRREGULAR, seenIn } from "./tests/support/decoders.js";
  ort.env.wasm.numThreads = 1;
  ort.env.logLevel = "fatal";
  const seen = {};
  for (const [name, row] of Object.entries({ ...DECODERS, ...IRREGULAR }))
    seen[name] = await seenIn(ort, await ort.InferenceSession.create(row.model), row);
  console.log(JSON.stringify(seen, (key, value) => (typeof value === "number" ? Number(value.toPrecision(8)) : value)));`;
const expected = printedBy(PEER);

const PLAIN = "a plain export";
/** What one token adds to a decoder's four caches. */
const ROW_BYTES = 4 * 2 * 16 * 4;

function expectClose(found, wanted, tolerance = 1e-4) {
  expect(found.map(({ dims }) => dims)).toEqual(wanted.map(({ dims }) => dims));
  const distances = found.flatMap(({ data }, step) => data.map((x, i) => Math.abs(x - wanted[step].data[i])));
  expect(distances.reduce((a, b) => Math.max(a, b), 0)).toBeLessThan(tolerance);
}

const plainly = ({ dims, data }) => ({ dims: [...dims], data: Array.from(data) });

async function withSession(name, use) {
  const session = await ort.InferenceSession.create({ ...DECODERS, ...IRREGULAR }[name].model);
  try {
    return await use(session, () => statisticsOf(session.handler));
  } finally {
    await session.release();
  }
}

async function advance(sequence, steps) {
  let outputs;
  for (let step = 0; step < steps; step++) outputs = await sequence.step();
  return outputs;
}

test.each(Object.keys(DECODERS))("%s has one stage for its steps, and for those of the next sequence", (name) =>
  withSession(name, async (session, statistics) => {
    const row = DECODERS[name];
    const before = statistics().stages;
    expectClose(await seenIn(ort, session, row), expected[name], row.tolerance);
    // The prompt has one, and so have the two steps that show the trend.
    expect(statistics().stages - before).toBeLessThanOrEqual(4);
    const { stages } = statistics();
    await advance(generation(ort, session, { ...row, prompts: (row.prompts ?? [3]).map((size) => size + 50) }), 9);
    expect(statistics().stages).toBe(stages + 1);
  }),
);

test.each(Object.keys(IRREGULAR))("%s is right at every length", (name) =>
  withSession(name, async (session) => expectClose(await seenIn(ort, session, IRREGULAR[name]), expected[name])),
);

test("a step past the end of a table of positions is refused, and the model still works", () => {
  const name = "a table of positions that ends";
  return withSession(name, async (session, statistics) => {
    const sequence = generation(ort, session);
    await advance(sequence, STEPS);
    expect(statistics().stages).toBeLessThan(STEPS / 3);
    await expect(sequence.step()).rejects.toMatchObject({ code: "invalid-input" });
    expectClose(await seenIn(ort, session), expected[name]);
  });
});

test.each([PLAIN, "GroupQueryAttention", "the standard's Attention"])(
  "over 1,000 steps of %s, stages stay few and memory grows by the cache",
  (name) =>
    withSession(name, async (session, statistics) => {
      const sequence = generation(ort, session);
      await advance(sequence, 20);
      const early = statistics();
      await advance(sequence, 480);
      expect(statistics().heap - early.heap).toBeLessThan(1.5 * 500 * ROW_BYTES);
      await advance(sequence, 500);
      expect(statistics().stages).toBe(early.stages + 1);
      expect(statistics().packings).toBe(early.packings);
    }),
);

test.each([
  [PLAIN, "streamed attention", 2],
  ["GroupQueryAttention", "streamed attention", 2],
  ["a plain export with capped scores", "streamed product", 4],
])("a step of %s reads its cache in place", (name, kind, count) =>
  withSession(name, async (session) => {
    const sequence = generation(ort, session);
    await advance(sequence, 9);
    const kinds = await kindsOfKernels(session.handler, () => sequence.step());
    expect(kinds.filter((each) => each === kind)).toHaveLength(count);
  }),
);

test("a batch that grows is not probed far ahead if constants grow with it", async () => {
  const batches = [2, 3, 4, 5];
  const { result, peak } = await inNewProcess("countElements", batches, 2 ** 16);
  expect(result).toEqual(batches.map((batch) => batch * 2 ** 16 - 1));
  expect(peak).toBeLessThan(400e6);
});

test("a model that is given its caches as arrays has one stage for its steps too", async () => {
  const model = await loadModel(DECODERS[PLAIN].model);
  const session = {
    inputNames: model.inputs.map(({ name }) => name),
    inputMetadata: model.inputs.map(({ name, dtype }) => ({ name, type: dtype })),
    async run(feeds) {
      const inputs = Object.entries(feeds).map(([name, { data, dims }]) => [name, { data, shape: dims }]);
      const outputs = Object.entries(await model.run(Object.fromEntries(inputs)));
      return Object.fromEntries(outputs.map(([name, { data, shape }]) => [name, new ort.Tensor(data, shape)]));
    },
  };
  expectClose(await seenIn(ort, session), expected[PLAIN]);
  expect(statisticsOf(model).stages).toBeLessThan(6);
  await model.dispose();
});

describe("a cache that stays in wasm", () => {
  const middle = expected[PLAIN][STEPS];
  const toMiddle = async (session) => {
    const sequence = generation(ort, session);
    return { sequence, ...(await advance(sequence, STEPS / 2 + 1)) };
  };

  test("is a Tensor like any other", () =>
    withSession(PLAIN, async (session) => {
      const { sequence, present00, present01, present10, present11 } = await toMiddle(session);
      await sequence.step();
      expect(Object.freeze(present11).data).toHaveLength(middle.data.length);
      expect(present00).toBeInstanceOf(ort.Tensor);
      expect(present00).toMatchObject({ type: "float32", location: "cpu", size: middle.data.length });
      expectClose([plainly(present00)], [middle]);
      expect(await present00.getData()).toBe(present00.data);
      expect(structuredClone(present01).cpuData).toHaveLength(middle.data.length);
      present10.dispose();
      expect(() => present10.data).toThrow("disposed");
    }));

  // transformers.js requires onnxruntime-node, and where there is a Float16Array it looks at each feed's `cpuData`.
  test.each([false, true])("is not copied out in any step, where a client looks at its feeds is %s", (looks) => {
    const program = `
      import { createRequire } from "node:module";
      import * as ort from "tensorlane/onnxruntime";
      import { DECODERS, generation } from "./tests/support/decoders.js";
      if (${looks}) ort.install(), createRequire(process.cwd())("onnxruntime-node");
      const sequence = generation(ort, await ort.InferenceSession.create(DECODERS["${PLAIN}"].model), { prompts: [900] });
      const steps = [];
      while (steps.length < 100) {
        steps.push(await sequence.step());
        if (${looks}) for (const feed of Object.values(sequence.feeds)) feed.cpuData instanceof Uint16Array;
      }
      const size = () => (gc(), gc(), process.memoryUsage().arrayBuffers);
      const before = size();
      const lengths = steps.map(({ present00 }) => present00.data.length);
      console.log(JSON.stringify([size() - before, lengths[99], steps.length]));`;
    const [fetchedLate, length] = printedBy(program);
    expect(fetchedLate).toBeGreaterThan(80 * 900 * (ROW_BYTES / 4));
    expect(length).toBe((999 * ROW_BYTES) / 16);
  });

  test("can be continued in two ways, and by another session", () =>
    withSession(PLAIN, (session) =>
      withSession(PLAIN, async (other) => {
        const { sequence } = await toMiddle(session);
        const earlier = { ...sequence.feeds };
        const first = await sequence.step();
        const { mask, x } = sequence.feeds;
        const second = await session.run({ ...earlier, mask, x: earlier.x });
        const again = await other.run({ ...earlier, mask, x });
        expect(second.present00.data).not.toEqual(again.present00.data);
        expectClose([plainly(first.present00)], [plainly(again.present00)]);
        expectClose([plainly((await advance(sequence, STEPS / 2 - 2)).present00)], [expected[PLAIN][STEPS + 1]]);
      }),
    ));

  test("is what the program has made of it, once that has read it", () =>
    withSession(PLAIN, async (session) => {
      const { sequence, present00 } = await toMiddle(session);
      present00.data.fill(7);
      expect((await sequence.step()).present00.data[0]).toBe(7);
    }));

  test("outlasts an aborted run, a refused one, and its session", async () => {
    const present = await withSession(PLAIN, async (session) => {
      const { sequence, present00 } = await toMiddle(session);
      await expect(sequence.step({ terminate: true })).rejects.toThrow();
      await expect(session.run({ ...sequence.feeds, mask: present00 })).rejects.toMatchObject({
        code: "invalid-input",
      });
      return present00;
    });
    expectClose([plainly(present)], [middle]);
  });

  test("lasts through runs that wait their turn, even if the program disposes of it", () =>
    withSession(PLAIN, async (session) => {
      const { sequence } = await toMiddle(session);
      const caches = { ...sequence.feeds };
      const wanted = plainly((await sequence.step()).y);
      const feeds = { ...caches, mask: sequence.feeds.mask, x: sequence.feeds.x };
      const runs = [session.run(feeds), session.run(feeds), session.run(feeds)];
      for (const tensor of Object.values({ ...caches, ...sequence.feeds })) tensor.dispose();
      for (const { y } of await Promise.all(runs)) expectClose([plainly(y)], [wanted]);
    }));

  test("leaves wasm memory when it no longer comes back, and can still be read and continued", () =>
    withSession(PLAIN, async (session, statistics) => {
      const { sequence, present00 } = await toMiddle(session);
      const heaps = [];
      for (let round = 0; round < 12; round++) {
        await advance(generation(ort, session, { prompts: [200] }), 12);
        heaps.push(statistics().heap);
      }
      expect(heaps.at(-1) - heaps[1]).toBeLessThan(200 * ROW_BYTES);
      expectClose([plainly((await advance(sequence, STEPS / 2 - 1)).y)], [expected[PLAIN][STEPS - 1]]);
      expectClose([plainly(present00)], [middle]);
    }));
});

test("a loop of runs lets a timer stop it", () =>
  withSession(PLAIN, async (session) => {
    let isStopped = false;
    setTimeout(() => (isStopped = true));
    let runs = 0;
    for (; !isStopped && runs < 20_000; runs++) await generation(ort, session).step();
    expect(runs).toBeLessThan(20_000);
  }));
