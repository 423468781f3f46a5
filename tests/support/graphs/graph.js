// A graph that is computed as it grows. Each node is run as a model of its own, where no pass has anything to join.
//
// A value's `data` is what the reference backend gives that way. Two integer kernels may be a step apart, and a later
// layer magnifies that. So a graph of them also keeps `onWasm`, which is what wasm gives from its own values.
import { seeded } from "../random.js";
import { OPENERS } from "./formats.js";
import { difference, tolerancesOf } from "./tolerances.js";
import { describeValue, isQuantized, statisticsOf } from "./values.js";

const ON_WASM = [1, 2, 3].map((threads) => ({ backend: "wasm", threads }));

const placeOf = ({ backend, threads }) => (threads ? `${threads} thread(s)` : `the ${backend} backend`);

/** A node was left out, since what follows from it could not be checked sharply. */
export class DeadEnd extends Error {}

/** Whether a wrong element would show: they are not all alike or saturated, and rounding is small beside them. */
function isTelling({ data, peak, spread, pinned, error }) {
  const size = data.length < 16 ? peak : spread;
  return size > 1e-3 && error < 2.5e-4 * size && (data.length < 16 || pinned < 0.9);
}

export class Graph {
  inputs = [];
  constants = [];
  nodes = [];
  outputs = [];
  faults = [];
  deadEnds = 0;
  #values = 0;
  #current = [];

  /** A family is `{ format, dtype, layout }`. `tested` lists the options of what is checked, which then stands for wasm. */
  constructor(family, seed, tested = ON_WASM) {
    Object.assign(this, family, { seed, tested, random: seeded(seed), isTflite: family.format === "tflite" });
    this.wasmField = this.isTflite && this.dtype !== "float32" ? "onWasm" : "data";
  }

  constant(tensor) {
    this.constants.push(this.#named("c", { ...tensor, isConstant: true }));
    return this.constants.at(-1);
  }

  input(tensor) {
    this.inputs.push(this.#named("x", tensor));
    return this.inputs.at(-1);
  }

  /** Adds a node, whose result has the element `type`. */
  async add(op, inputs, options, type) {
    const isConstant = inputs.every((value) => value.isConstant);
    const output = { ...type, name: `v${this.#values++}`, shape: [], isConstant };
    const node = { op, inputs, options, output };
    const alone = { inputs: [...new Set(inputs)].filter((x) => !x.isConstant), nodes: [node], outputs: [output] };
    this.#current = [node];
    const [{ [output.name]: expected }] = await this.#run(alone, { backend: "reference" }, ["data"]);
    Object.assign(output, { shape: expected.shape, data: expected.data });
    Object.assign(output, statisticsOf(output));
    const tolerances = tolerancesOf(node);
    Object.assign(output, { error: tolerances.error, tolerance: tolerances.inGraph });

    const tested = this.random.pick(...this.tested);
    const results = await this.#run(alone, tested, new Set(["data", this.wasmField]));
    this.#compare(`alone on ${placeOf(tested)}`, results[0], output, "data", tolerances.alone);
    output.onWasm = results.at(-1)[output.name].data;
    if (this.faults.length === 0 && !isConstant && !isTelling(output)) {
      this.deadEnds++;
      this.#current = [];
      throw new DeadEnd();
    }
    this.nodes.push(...this.#current.splice(0));
    output.isInDoubt = isQuantized(output) && this.#mayDiffer(output);
    return output;
  }

  /** Runs all nodes as one model on each backend, and compares the outputs with what they gave one by one. */
  async checkWhole() {
    for (const options of [{ backend: "reference" }, ...this.tested]) {
      const isTested = options.backend !== "reference";
      const field = isTested ? this.wasmField : "data";
      const where = `the graph on ${placeOf(options)}`;
      // A second run finds the arena as the first left it.
      for (const results of await this.#run(this, options, isTested ? [field, field] : [field])) {
        const faults = this.faults.length;
        for (const output of this.outputs) this.#compare(where, results, output, field, output.tolerance(field));
        if (this.faults.length > faults) break;
      }
    }
  }

  listing() {
    const nodes = [...this.nodes, ...this.#current];
    const made = new Set([...this.inputs, ...nodes.map(({ output }) => output)]);
    const operand = (value) => (made.has(value) ? value.name : describeValue(value));
    const lines = nodes.map(({ op, inputs, options, output }) => {
      const settings = Object.entries(options).map(([key, value]) => `${key}=${value}`);
      return `${describeValue(output)} = ${op}(${inputs.map(operand).join(", ")}) ${settings.join(" ")}`.trim();
    });
    const inputs = this.inputs.map((value) => `input ${describeValue(value)}`);
    return [...inputs, ...lines, `outputs ${this.outputs.map(({ name }) => name).join(", ")}`].join("\n");
  }

  #named(prefix, tensor) {
    const exact = { error: 0, tolerance: () => () => 0, onWasm: tensor.data };
    return { ...tensor, ...statisticsOf(tensor), ...exact, name: `${prefix}${this.#values++}` };
  }

  #mayDiffer({ data, tolerance }) {
    return [tolerance("data"), tolerance(this.wasmField)].some((at) => data.some((_, i) => at(i) > 0));
  }

  #compare(where, results, value, field, tolerance) {
    const fault = difference(results[value.name], { shape: value.shape, data: value[field] }, tolerance);
    if (fault) this.faults.push(`${value.name}, ${where}: ${fault}`);
  }

  /** Loads the model, and runs it on each of these fields of its inputs. */
  async #run(graph, options, fields) {
    const model = await OPENERS[this.format](graph, options);
    try {
      const results = [];
      for (const field of fields) {
        results.push(await model.run(Object.fromEntries(graph.inputs.map((value) => [value.name, value[field]]))));
      }
      const { backend, threads, reasons } = model.placement;
      // A graph that only reshapes leaves a device nothing to do.
      const isIdle = options.gpu && reasons.length === 0;
      if (!isIdle && (backend !== options.backend || threads !== (options.threads ?? 1)))
        this.faults.push(`It ran on ${backend} with ${threads} thread(s), not with ${JSON.stringify(options)}`);
      return results;
    } finally {
      await model.dispose();
    }
  }
}
