// What a sentence-transformers folder does to a text before its encoder, and to the hidden states after it.
import { type Folder, jsonOf } from "../checkpoint/folder.js";
import { readCheckpoint } from "../checkpoint/load.js";
import { quoted } from "../errors.js";
import { layers } from "../graph/layers.js";
import { buildModel } from "../graph/model.js";
import type { Build } from "../graph/types.js";
import { badModel, unsupported } from "../sibling-errors.js";
import type { ModelFile } from "../source.js";
import { strip } from "../text.js";
import type { Model, Tensor } from "../types.js";
import { Pooling } from "./pooling.js";
import { choose, Settings } from "./settings.js";
import { takeWeight } from "./weights.js";

export interface Module {
  kind: string;
  folder: Folder;
}

const DENSE_ACTIVATIONS = new Map(
  Object.entries({ Identity: "identity", Tanh: "tanh", ReLU: "relu", GELU: "gelu", Sigmoid: "sigmoid" } as const),
);

/** What Python's `strip` takes off. */
// eslint-disable-next-line no-control-regex -- it counts these four separators as white space
const SPACE = /[\p{White_Space}\x1c-\x1f]/u;

function normalized(vector: Float32Array): Float32Array {
  const length = Math.sqrt(vector.reduce((sum, value) => sum + value * value, 0));
  return vector.map((value) => value / Math.max(length, 1e-12));
}

/** The encoder comes first. Without modules.json it is alone, and sentence-transformers takes the mean of its states. */
export function listModules(file: ModelFile | undefined, folder: Folder): [Module, ...Module[]] {
  if (!file) return [{ kind: "Transformer", folder }];
  const list = jsonOf(file);
  if (!Array.isArray(list)) throw badModel(`${file.name} must hold a list`);
  const [first, ...rest] = list.map((item, index) => {
    const entry = new Settings(`Module ${index} of ${file.name}`, item);
    const type = entry.string("type");
    const kind = /^sentence_transformers\..*\b(\w+)$/.exec(type)?.[1] ?? "";
    if (![["Transformer"], ["Pooling"]][index]?.includes(kind) && (index < 2 || !["Dense", "Normalize"].includes(kind)))
      throw unsupported(
        `${entry.name}, ${quoted(type)}, is not supported there. After a Transformer and its Pooling come Dense and Normalize`,
      );
    return { kind, folder: folder.child(entry.string("path", "")) };
  });
  if (!first) throw badModel(`${file.name} lists no module`);
  return [first, ...rest];
}

/** The first folders named this file after their family. */
async function readEncoderSettings(folder: Folder): Promise<Settings> {
  for (const family of ["bert", "roberta", "distilbert", "camembert", "xlm-roberta"]) {
    const file = await folder.find(`sentence_${family}_config.json`);
    if (!file) continue;
    const config = Settings.of(file);
    const changes = (key: string) => /_(kw)?args$/.test(key) && Object.keys(config.child(key).all).length > 0;
    const change = Object.keys(config.all).find(changes);
    if (change) throw unsupported(`${config.name}: ${quoted(change)} is not supported`);
    return config;
  }
  return new Settings("", {});
}

async function readDense(folder: Folder, inputs: number): Promise<{ build: Build; outputs: number }> {
  const config = Settings.of(await folder.read("config.json"));
  if (config.flag("use_residual", false)) throw unsupported(`${config.name}: use_residual is not supported`);
  const name = config.string("activation_function", "Tanh").replace(/^torch\..*\./, "");
  const activation = choose(DENSE_ACTIVATIONS, name, "activation", config);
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
  /** The folder's own limit, if it sets one. */
  readonly mostTokens: number | undefined;
  readonly #lowersCase: boolean;
  readonly #prompt: string;
  readonly #pooling: Pooling;
  readonly #steps: ((vector: Float32Array) => Float32Array)[] = [];
  readonly #models: Model[] = [];

  private constructor(general: Settings, encoder: Settings, pooling: Settings, features: number) {
    this.mostTokens = encoder.has("max_seq_length") ? encoder.whole("max_seq_length", 1) : undefined;
    this.#lowersCase = encoder.flag("do_lower_case", false);
    this.#prompt = general.has("default_prompt_name")
      ? general.child("prompts").string(general.string("default_prompt_name"))
      : "";
    if (this.#prompt && !pooling.flag("include_prompt", true))
      throw unsupported(`${pooling.name}: a default prompt that is not pooled (include_prompt) is not supported`);
    this.#pooling = new Pooling(pooling, features);
    this.dimensions = this.#pooling.dimensions;
  }

  static async read(
    root: Folder,
    [encoder, pooler, ...rest]: [Module, ...Module[]],
    features: number,
  ): Promise<Embedder> {
    const none = new Settings("", {});
    const configs = await Promise.all([
      pooler ? Settings.find(root, "config_sentence_transformers.json") : none,
      pooler ? readEncoderSettings(encoder.folder) : none,
      pooler ? pooler.folder.read("config.json").then((file) => Settings.of(file)) : none,
    ]);
    const embedder = new Embedder(...configs, features);
    try {
      for (const module of rest) await embedder.#append(module);
      return embedder;
    } catch (error) {
      await embedder.dispose();
      throw error;
    }
  }

  prepare(text: string): string {
    const stripped = strip(this.#prompt + text, SPACE);
    return this.#lowersCase ? stripped.toLowerCase() : stripped;
  }

  finish(hidden: Float32Array): Float32Array {
    return this.#steps.reduce((vector, step) => step(vector), this.#pooling.pool(hidden));
  }

  async dispose(): Promise<void> {
    await Promise.all(this.#models.map((model) => model.dispose()));
  }

  async #append({ kind, folder }: Module): Promise<void> {
    if (kind === "Normalize") {
      this.#steps.push(normalized);
      return;
    }
    const { build, outputs } = await readDense(folder, this.dimensions);
    const model = await buildModel(build, { backend: "wasm", threads: 1 });
    this.#models.push(model);
    this.#steps.push((vector) => model.runSync<{ output: Tensor<"float32"> }>(vector).output.data);
    this.dimensions = outputs;
  }
}
