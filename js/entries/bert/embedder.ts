// Turns an encoder's hidden states into one vector, with the modules of a sentence-transformers folder.
import type { Build } from "../../idl/types.js";
import type { Model, Tensor } from "../../types.js";
import { layers } from "../graph/layers.js";
import { buildModel } from "../graph/model.js";
import { readCheckpoint } from "../shared/checkpoint/load.js";
import type { Architecture } from "./architecture.js";
import type { Assembly, Stage } from "./modules.js";
import { Pooling } from "./pooling.js";
import { chooseTorchClass, Settings } from "./settings.js";
import { takeWeight } from "./weights.js";

const DENSE_ACTIVATIONS = {
  Identity: "identity",
  Tanh: "tanh",
  ReLU: "relu",
  GELU: "gelu",
  Sigmoid: "sigmoid",
} as const;

/** These settings can make a module read or write something other than the embedding. */
const WIRING = ["module_input_name", "module_output_name"];

function normalized(vector: Float32Array): Float32Array {
  const length = Math.sqrt(vector.reduce((sum, value) => sum + value * value, 0));
  return vector.map((value) => value / Math.max(length, 1e-12));
}

async function readDense({ folder, config }: Stage, inputs: number): Promise<{ build: Build; outputs: number }> {
  config.allowOnly(...WIRING, "in_features", "out_features", "bias", "activation_function", "use_residual");
  config.refuse("use_residual");
  const name = config.string("activation_function", "torch.nn.Tanh");
  const activation = chooseTorchClass(DENSE_ACTIVATIONS, name, "activation", config);
  const outputs = config.whole("out_features", 1);
  const tensors = await readCheckpoint(folder);
  const weights = {
    weight: takeWeight(tensors, "linear.weight", [outputs, inputs]),
    ...(config.flag("bias", true) && { bias: takeWeight(tensors, "linear.bias", [outputs]) }),
  };
  const build: Build = (builder) =>
    builder[activation](layers.linear(builder, builder.input("x", { dataType: "float32", shape: [inputs] }), weights));
  return { build, outputs };
}

export class Embedder {
  dimensions: number;
  readonly #pooling: Pooling;
  readonly #steps: ((vector: Float32Array) => Float32Array)[] = [];
  readonly #models: Model[] = [];

  private constructor(pooling: Settings, features: number) {
    this.#pooling = new Pooling(pooling, features);
    this.dimensions = this.#pooling.dimensions;
  }

  /** A folder without a Pooling module gets the default pooling of sentence-transformers for its architecture. */
  static async open(assembly: Assembly | undefined, { features, pooling }: Architecture): Promise<Embedder> {
    const [pooler, ...rest] = assembly?.stages ?? [];
    if (!assembly || !pooler) return new Embedder(new Settings("", { pooling_mode: pooling }), features);
    const most = assembly.general.whole("truncate_dim", 1, Infinity);
    const embedder = new Embedder(pooler.config, features);
    try {
      for (const stage of rest) await embedder.#append(stage);
    } catch (error) {
      await embedder.dispose();
      throw error;
    }
    // Python does not normalize the vector again after truncating it.
    if (most < embedder.dimensions) embedder.#steps.push((vector) => vector.slice(0, most));
    embedder.dimensions = Math.min(embedder.dimensions, most);
    return embedder;
  }

  finish(hidden: Float32Array, promptTokens: number): Float32Array {
    return this.#steps.reduce((vector, step) => step(vector), this.#pooling.pool(hidden, promptTokens));
  }

  async dispose(): Promise<void> {
    await Promise.all(this.#models.map((model) => model.dispose()));
  }

  async #append(stage: Stage): Promise<void> {
    for (const key of WIRING) stage.config.expect(key, "sentence_embedding");
    if (stage.kind === "Normalize") {
      stage.config.allowOnly(...WIRING);
      this.#steps.push(normalized);
      return;
    }
    const { build, outputs } = await readDense(stage, this.dimensions);
    const model = await buildModel(build, { backend: "wasm", threads: 1 });
    this.#models.push(model);
    this.#steps.push((vector) => model.runSync<{ output: Tensor<"float32"> }>(vector).output.data);
    this.dimensions = outputs;
  }
}
