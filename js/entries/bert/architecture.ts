// Reads an encoder's architecture from config.json, whose settings have different names in each family of models.
import { quoted } from "../../errors.js";
import type { Activation } from "../graph/layer-types.js";
import { badModel, unsupported } from "../shared/errors.js";
import { BUCKETS } from "./distances.js";
import { choose, type Settings } from "./settings.js";
import type { Bert } from "./types.js";

export type Family = "bert" | "distilbert" | "roberta" | "mpnet";

export interface Architecture {
  /** The model's class in transformers, or else its type. */
  name: string;
  family: Family;
  features: number;
  innerFeatures: number;
  heads: number;
  layers: number;
  activation: Activation;
  epsilon: number;
  /** The number of rows in each embedding table. DistilBERT and MPNet have no table of token types. */
  words: number;
  positions: number;
  types: number;
  /** The id of RoBERTa's or MPNet's padding token. Their position ids start at one more than this. */
  padding: number | undefined;
  mostTokens: number;
  head: Bert["head"];
  labels: string[];
  /** How hidden states become an embedding if the folder has no Pooling module. */
  pooling: "mean" | "lasttoken";
}

const FAMILIES = new Map<string, Family>([
  ["bert", "bert"],
  ["distilbert", "distilbert"],
  ["roberta", "roberta"],
  ["xlm-roberta", "roberta"],
  ["camembert", "roberta"],
  ["mpnet", "mpnet"],
]);

const ACTIVATIONS = new Map<string, Activation>([
  ["gelu", "gelu"],
  ["gelu_python", "gelu"],
  ["gelu_new", "geluTanh"],
  ["gelu_fast", "geluTanh"],
  ["gelu_pytorch_tanh", "geluTanh"],
  ["relu", "relu"],
  ["silu", "silu"],
  ["swish", "silu"],
  ["tanh", "tanh"],
]);

/** Refuses the settings that would make the same weights mean something else. */
function refuseVariants(config: Settings): void {
  const positions = config.string("position_embedding_type", "absolute");
  const variant = [
    positions !== "absolute" && `the position_embedding_type ${quoted(positions)}`,
    config.flag("is_decoder", false) && "a decoder (is_decoder)",
    config.flag("is_causal", false) && "causal attention (is_causal)",
    config.has("auto_map") && "a model with code of its own (auto_map)",
    config.has("quantization_config") && "a quantized checkpoint (quantization_config)",
    Object.keys(config.child("pruned_heads").all).length > 0 && "a model with pruned_heads",
  ].find(Boolean);
  if (variant) throw unsupported(`${config.name}: ${variant} is not supported`);
  config.refuse("per_layer_config", "configuration_files");
  config.expect("transformers_weights", "model.safetensors");
}

function readHead(config: Settings): Pick<Architecture, "head" | "labels"> {
  const [architecture = ""] = config.strings("architectures", []);
  const kind = /For(Sequence|Token)Classification$/.exec(architecture)?.[1];
  if (!kind) return { head: undefined, labels: [] };
  const names = config.child("id2label");
  const count = Object.keys(names.all).length;
  const length = count || Math.min(config.whole("num_labels", 1, 2), 2 ** 20);
  const labels = Array.from({ length }, (_, index) => (count > 0 ? names.string(String(index)) : `LABEL_${index}`));
  return { head: kind === "Token" ? "token" : "sequence", labels };
}

/** The defaults are those of Hugging Face's configuration classes. */
export function readArchitecture(config: Settings): Architecture {
  const family = choose(FAMILIES, config.string("model_type"), "architecture", config);
  refuseVariants(config);
  const isDistilled = family === "distilbert";
  // DistilBERT has its own names for these settings, but most of BERT's names take precedence if they are present.
  const size = (key: string, distilled: string, fallback: number) =>
    config.whole(isDistilled && (!config.has(key) || key === "intermediate_size") ? distilled : key, 1, fallback);
  const isCausal = config.strings("architectures", [])[0]?.endsWith("ForCausalLM") && config.flag("is_causal", true);
  const [features, heads] = [size("hidden_size", "dim", 768), size("num_attention_heads", "n_heads", 12)];
  if (features % heads !== 0) throw badModel(`${config.name}: ${features} features do not make ${heads} heads`);
  const positions = config.whole("max_position_embeddings", 1, 512);
  const isRelative = family === "mpnet";
  if (isRelative && config.whole("relative_attention_num_buckets", 1, BUCKETS) !== BUCKETS)
    throw unsupported(`${config.name}: a relative_attention_num_buckets other than ${BUCKETS} is not supported`);
  // MPNet's embeddings ignore the configuration's padding token.
  const padding = family === "roberta" ? config.whole("pad_token_id", 0, 1) : isRelative ? 1 : undefined;
  return {
    name: config.strings("architectures", [])[0] ?? config.string("model_type"),
    family,
    features,
    heads,
    innerFeatures: size("intermediate_size", "hidden_dim", 3072),
    layers: size("num_hidden_layers", "n_layers", isDistilled ? 6 : 12),
    activation: choose(
      ACTIVATIONS,
      config.string(isDistilled ? "activation" : "hidden_act", "gelu"),
      "activation",
      config,
    ),
    epsilon: isDistilled ? 1e-12 : config.number("layer_norm_eps", 1e-12),
    words: config.whole("vocab_size", 1),
    positions,
    types: isDistilled || isRelative ? 0 : config.whole("type_vocab_size", 1, 2),
    padding,
    mostTokens: positions - (padding === undefined ? 0 : padding + 1),
    pooling: isCausal ? "lasttoken" : "mean",
    ...readHead(config),
  };
}
