// The differential cases, the random graphs and the kernels' trials, on each implementation.
import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "@jest/globals";
import { list } from "../support/arrays.js";
import { readCases } from "../support/cases.js";
import { sample } from "../support/sample.js";
import { tryOn } from "./hosts.js";
import { KERNEL_TRIALS } from "./trials/kernels.js";

const PATIENCE_MS = 7_200_000;
const fixtures = ["operators", "onnx"].map((name) => new URL(`../fixtures/${name}.json.gz`, import.meta.url));
const files = process.env.TENSORLANE_CASES ? [process.env.TENSORLANE_CASES] : fixtures;
const cases = (await Promise.all(files.map((file) => readCases(readFileSync(file))))).flat();

/** A sample has about this many of each for a host. The plain adapter has no subgroups and no packed dot product. */
describe.each([
  { host: "chromium", isPlain: false, count: 200 },
  { host: "dawn", isPlain: false, count: 200 },
  { host: "dawn", isPlain: true, count: 100 },
  { host: "deno", isPlain: false, count: 100 },
])("on $host, plain: $isPlain", ({ host, isPlain, count }) => {
  const some = (items, wanted, label) => sample(items, items.length / wanted, `${label} on ${host} ${isPlain}`);

  test(
    "the cases agree with their peers, and most run on the GPU alone",
    async () => {
      const chosen = some(cases, count, "cases");
      const routes = { "/cases": gzipSync(JSON.stringify(chosen)) };
      const { problems, onGpu } = await tryOn(host, "answers.judgeCases", [{ isPlain }], { routes });
      expect(problems).toEqual([]);
      expect(onGpu / chosen.length).toBeGreaterThan(0.5);
    },
    PATIENCE_MS,
  );

  test(
    "random graphs agree with the reference",
    async () => {
      const { faults, nodes } = await tryOn(host, "answers.judgeGraphs", [
        some(
          list(24, (index) => index),
          1,
          "graphs",
        ),
        { isPlain },
      ]);
      expect(faults).toEqual([]);
      expect(nodes).toBeGreaterThan(40);
    },
    PATIENCE_MS,
  );

  test(
    "the kernels are right at odd sizes",
    async () => {
      const indices = some([...KERNEL_TRIALS.keys()], count / 20, "kernels");
      expect(await tryOn(host, "kernels.judgeKernels", [indices, { isPlain }])).toEqual([]);
    },
    PATIENCE_MS,
  );
});
