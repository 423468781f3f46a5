// Picks an encoder's weights from its checkpoint, checks them against its configuration, and gives them BERT's names.
import { quoted } from "../../errors.js";
import type { UploadedTensor } from "../../recipe/inner.js";
import type { Tensor } from "../../types.js";
import type { Tensors } from "../shared/checkpoint/load.js";
import { badModel } from "../shared/errors.js";
import type { Architecture, Family } from "./architecture.js";
import { BUCKETS } from "./distances.js";
import { type FloatTensor, isFloats } from "./floats.js";
import type { Matrices } from "./matrices.js";

export interface EncoderWeights {
  words: FloatTensor;
  positions: FloatTensor;
  types: FloatTensor | undefined;
  /** MPNet's bias for each bucket of distances and each head. */
  distances: FloatTensor | undefined;
  /** The weights for `layers`, under the prefixes "norm", "encoder" and "head". */
  layers: Record<string, Tensor | UploadedTensor>;
}

type Size = "features" | "innerFeatures";

/** Each module of a block: BERT's name, DistilBERT's, MPNet's, and the shape of its weight. */
const BLOCK: readonly (readonly [string, string, string, ...Size[]])[] = [
  ["attention.self.query", "attention.q_lin", "attention.attn.q", "features", "features"],
  ["attention.self.key", "attention.k_lin", "attention.attn.k", "features", "features"],
  ["attention.self.value", "attention.v_lin", "attention.attn.v", "features", "features"],
  ["attention.output.dense", "attention.out_lin", "attention.attn.o", "features", "features"],
  ["attention.output.LayerNorm", "sa_layer_norm", "attention.LayerNorm", "features"],
  ["intermediate.dense", "ffn.lin1", "intermediate.dense", "innerFeatures", "features"],
  ["output.dense", "ffn.lin2", "output.dense", "features", "innerFeatures"],
  ["output.LayerNorm", "output_layer_norm", "output.LayerNorm", "features"],
];

/** Names the two linear layers that classify a sequence. */
function sequenceHead(family: Family, base: string): [string, string] {
  if (family === "roberta" || family === "mpnet") return ["classifier.dense", "classifier.out_proj"];
  return [family === "bert" ? `${base}pooler.dense` : "pre_classifier", "classifier"];
}

export function takeWeight(tensors: Tensors, name: string, shape: readonly number[]): FloatTensor {
  // Early checkpoints have TensorFlow's names for a normalization's weights.
  const tensor =
    tensors.get(name) ?? tensors.get(name.replace(/Norm.weight$/, "Norm.gamma").replace(/Norm.bias$/, "Norm.beta"));
  const subject = `The weight ${quoted(name)}`;
  if (!tensor) throw badModel(`${subject} is missing from the checkpoint`);
  if (tensor.shape.join() !== shape.join())
    throw badModel(`${subject} has the shape [${tensor.shape.join()}], but the configuration needs [${shape.join()}]`);
  if (!isFloats(tensor)) throw badModel(`${subject} must hold floats, not ${tensor.dtype}`);
  return tensor;
}

export function pickWeights(tensors: Tensors, architecture: Architecture, matrices: Matrices): EncoderWeights {
  const { family, features, heads, head, labels } = architecture;
  const base = [...tensors.keys()].some((name) => name.startsWith(`${family}.`)) ? `${family}.` : "";
  const table = (name: string, rows: number) =>
    takeWeight(tensors, `${base}embeddings.${name}_embeddings.weight`, [rows, features]);
  const weights: EncoderWeights = {
    words: table("word", architecture.words),
    positions: table("position", architecture.positions),
    types: architecture.types > 0 ? table("token_type", architecture.types) : undefined,
    distances:
      family === "mpnet"
        ? takeWeight(tensors, `${base}encoder.relative_attention_bias.weight`, [BUCKETS, heads])
        : undefined,
    layers: {},
  };
  const addModule = (name: string, stored: string, shape: number[]) => {
    const weight = takeWeight(tensors, `${stored}.weight`, shape);
    const bias = takeWeight(tensors, `${stored}.bias`, shape.slice(0, 1));
    for (const [part, tensor] of Object.entries({ ...matrices.partsOf(weight), bias }))
      weights.layers[`${name}.${part}`] = tensor;
  };

  addModule("norm", `${base}embeddings.LayerNorm`, [features]);
  for (let index = 0; index < architecture.layers; index++) {
    for (const [name, distilled, mpnet, ...sizes] of BLOCK) {
      const own = `encoder.layer.${index}.${name}`;
      const stored = {
        bert: own,
        roberta: own,
        distilbert: `transformer.layer.${index}.${distilled}`,
        mpnet: `encoder.layer.${index}.${mpnet}`,
      }[family];
      const shape = sizes.map((size) => architecture[size]);
      addModule(own, base + stored, shape);
    }
  }
  if (head === "token") addModule("head", "classifier", [labels.length, features]);
  if (head === "sequence") {
    const [first, second] = sequenceHead(family, base);
    addModule("head.0", first, [features, features]);
    addModule("head.1", second, [labels.length, features]);
  }
  return weights;
}
