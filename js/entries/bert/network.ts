// Builds the encoder as a model whose batch size and sequence length vary. Its embedding tables stay in JavaScript:
// they are a large part of a checkpoint, a run reads only a few of their rows, and WebNN would copy them whole into the
// graph of each shape.
import type { Build } from "../../idl/types.js";
import { type InnerBuilder, RECORD } from "../../recipe/inner.js";
import { recordGraph } from "../../recipe/record.js";
import type { Model, Tensor } from "../../types.js";
import { at } from "../../util/values.js";
import { layers, masks } from "../graph/layers.js";
import type { Folder } from "../shared/checkpoint/folder.js";
import { readCheckpoint } from "../shared/checkpoint/load.js";
import { internals } from "../shared/internals.js";
import type { Architecture } from "./architecture.js";
import type { Batch } from "./batches.js";
import { BUCKETS, bucketsFor } from "./distances.js";
import { type FloatTensor, rowOf } from "./floats.js";
import { Matrices } from "./matrices.js";
import type { Tokens } from "./tokens/tokenizer.js";
import type { BertOptions } from "./types.js";
import { type EncoderWeights, pickWeights } from "./weights.js";

/** Views of a batch's outputs, for one text and without its padding. */
export interface States {
  hidden: Float32Array;
  logits: Float32Array;
}

/** Lays MPNet's biases out as `[1, heads, buckets]`, so that gathering the buckets gives the shape of the scores. */
function biasesByHead(distances: FloatTensor, heads: number): Float32Array {
  return Float32Array.from({ length: heads * BUCKETS }, (_, index) =>
    at(rowOf(distances, index % BUCKETS), Math.floor(index / BUCKETS)),
  );
}

function describeGraph(architecture: Architecture, { layers: named, distances }: EncoderWeights): Build {
  // The layers also take uploaded tensors, which their public types leave out.
  const weights = named as Record<string, Tensor>;
  const { family, features, heads, activation, epsilon, head } = architecture;
  return (builder) => {
    const input = (name: string, shape: number[], dataType = "float32") =>
      (builder as unknown as InnerBuilder)[RECORD]("input", () => ({
        name,
        arguments: { dataType, shape, varies: [0, 1] },
      }));
    const embedded = layers.layerNorm(builder, input("embeddings", [1, 1, features]), weights, {
      prefix: "norm",
      epsilon,
    });
    let mask = masks.padding(builder, input("keep", [1, 1]));
    if (distances) {
      const table = builder.constant(
        { dataType: "float32", shape: [1, heads, BUCKETS] },
        biasesByHead(distances, heads),
      );
      mask = builder.add(mask, builder.gather(table, input("buckets", [1, 1], "int32"), { axis: 2 }));
    }
    const hidden = layers.bertEncoder(builder, embedded, weights, {
      prefix: "encoder",
      heads,
      mask,
      activation,
      epsilon,
    });
    if (!head) return { hidden };
    if (head === "token") return { hidden, logits: layers.linear(builder, hidden, weights, { prefix: "head" }) };
    const first = builder.gather(hidden, builder.constant("int32", 0), { axis: 1 });
    const between = family === "distilbert" ? "relu" : "tanh";
    return { hidden, logits: layers.mlp(builder, first, weights, { prefix: "head", activation: between }) };
  };
}

export class Network {
  readonly model: Model;
  readonly #architecture: Architecture;
  readonly #words: FloatTensor;
  readonly #positions: FloatTensor;
  readonly #types: FloatTensor | undefined;

  private constructor(model: Model, architecture: Architecture, { words, positions, types }: EncoderWeights) {
    this.model = model;
    this.#architecture = architecture;
    this.#words = words;
    this.#positions = positions;
    this.#types = types;
  }

  /** Streams the folder's checkpoint into a model. */
  static async open(
    architecture: Architecture,
    folder: Folder,
    { weights: format, onProgress, ...options }: Omit<BertOptions, "fetch">,
  ): Promise<Network> {
    let weights!: EncoderWeights;
    const model = await internals().openRecipe(async (checker, upload) => {
      const matrices = new Matrices(upload, format === "int8");
      const tensors = await readCheckpoint(folder, { onProgress, divert: () => matrices.nextFile() });
      weights = pickWeights(tensors, architecture, matrices);
      return recordGraph(describeGraph(architecture, weights), checker, upload.size);
    }, options);
    return new Network(model, architecture, weights);
  }

  async run({ texts, rows, length }: Batch<Tokens>, signal?: AbortSignal): Promise<States[]> {
    const { family, features, head, labels } = this.#architecture;
    const embeddings = new Float32Array(rows * length * features);
    const keep = new Float32Array(rows * length);
    texts.forEach((tokens, row) => {
      this.#lookUp(tokens, embeddings.subarray(row * length * features));
      keep.fill(1, row * length, row * length + tokens.ids.length);
    });
    const { hidden, logits = hidden } = await this.model.run<{ hidden: Tensor<"float32">; logits?: Tensor<"float32"> }>(
      {
        embeddings: { data: embeddings, shape: [rows, length, features] },
        keep: { data: keep, shape: [rows, length] },
        ...(family === "mpnet" && { buckets: { data: bucketsFor(length), shape: [length, length] } }),
      },
      { signal },
    );
    return texts.map(({ ids }, row) => {
      const part = ({ data }: Tensor<"float32">, count: number) =>
        data.subarray((row * data.length) / rows).subarray(0, count);
      return {
        hidden: part(hidden, ids.length * features),
        logits: part(logits, (head === "token" ? ids.length : 1) * labels.length),
      };
    });
  }

  #lookUp({ ids, types }: Tokens, sums: Float32Array): void {
    const { features, padding } = this.#architecture;
    const add = (table: FloatTensor, index: number, start: number) => {
      const row = rowOf(table, index);
      for (let i = 0; i < features; i++) sums[start + i] = (sums[start + i] ?? 0) + (row[i] ?? 0);
    };
    let next = (padding ?? -1) + 1;
    ids.forEach((id, index) => {
      sums.set(rowOf(this.#words, id), index * features);
      if (this.#types) add(this.#types, types[index] ?? 0, index * features);
      add(this.#positions, id === padding ? padding : next++, index * features);
    });
  }
}
