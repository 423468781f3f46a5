// Wasm against the reference backend, on seeded random graphs and on 1, 2 and 3 threads. Each node runs alone, where no
// pass has anything to join, and then all run as one model.
import { describe, expect, test } from "@jest/globals";
import { OPS } from "../support/graphs/formats.js";
import { FAMILIES, tryGraph } from "../support/graphs/patterns.js";
import { isQuantized } from "../support/graphs/values.js";

const SEEDS = Math.max(Math.ceil(Number(process.env.TENSORLANE_GRAPHS ?? 0) / FAMILIES.length), 24);
const MOST_MILLISECONDS = SEEDS * 5_000;

async function agreeingGraph(family, index) {
  const seed = FAMILIES.indexOf(family) * 1_000_000 + index;
  const graph = await tryGraph(family, seed);
  if (graph.faults.length > 0) throw new Error([`Seed ${seed}:`, ...graph.faults, "", graph.listing()].join("\n"));
  return graph;
}

async function tryFamily(family) {
  const ops = [];
  let deadEnds = 0;
  for (let index = 0; index < SEEDS; index++) {
    const graph = await agreeingGraph(family, index);
    ops.push(...graph.nodes.map(({ op }) => op));
    deadEnds += graph.deadEnds;
  }
  return { ops, deadEnds };
}

const trials = new Map();
const trialOf = (family) => trials.get(family) ?? trials.set(family, tryFamily(family)).get(family);

describe.each(FAMILIES)("$format graphs of $dtype in $layout", (family) => {
  test(
    "agree with the reference",
    async () => {
      const { ops, deadEnds } = await trialOf(family);
      expect(ops.length).toBeGreaterThan(8 * SEEDS);
      // Those are the nodes that were left out, since their values were saturated or all alike.
      expect(deadEnds).toBeLessThan(ops.length / 20);
    },
    MOST_MILLISECONDS,
  );

  test("would not if one element of any output were slightly off", async () => {
    const graph = await agreeingGraph(family, 0);
    const results = graph.outputs.filter((value) => !graph.inputs.includes(value));
    for (const value of results) {
      const off = (x) => (isQuantized(value) ? x ^ (value.isInDoubt ? 2 : 1) : x + value.peak / 500);
      for (const field of ["data", "onWasm"]) value[field] = value[field].with(-1, off(value[field].at(-1)));
    }
    await graph.checkWhole();
    // On the reference, and on each number of threads.
    const names = results.map(({ name }) => name);
    expect(graph.faults.map((fault) => fault.split(",")[0])).toEqual([...names, ...names, ...names, ...names]);
    expect(names).not.toEqual([]);
  });

  test("would not if their weights were slightly off", async () => {
    let graph;
    for (let index = 0; !graph?.nodes.some(({ op }) => op === "conv2d"); index++) {
      graph = await agreeingGraph(family, index);
    }
    for (const value of graph.constants.filter(({ shape }) => shape.length === 4)) {
      value.data = value.data.map((x) => (isQuantized(value) ? x ^ 1 : x * 1.002));
    }
    await graph.checkWhole();
    expect(graph.faults).toContainEqual(expect.stringContaining("the graph on 3 thread(s)"));
  });
});

test.each(["tflite", "builder"])("%s graphs have every operator that can be drawn", async (format) => {
  const results = await Promise.all(FAMILIES.filter((family) => family.format === format).map(trialOf));
  expect(new Set(results.flatMap(({ ops }) => ops))).toEqual(new Set(OPS));
});
