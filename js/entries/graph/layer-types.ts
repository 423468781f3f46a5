// The public types of `layers` and `masks`. docs/layers.md is their manual.
import type { MLOperand } from "../../idl/operand.js";
import type { GraphBuilder } from "../../idl/types.js";
import type { Tensor } from "../../types.js";

/** A layer's weights by their names in PyTorch's `state_dict`, as `loadSafetensors` gives them. */
export type Weights = Readonly<Record<string, Tensor | MLOperand>>;

/** The list may grow. */
export type Activation = "none" | "relu" | "gelu" | "geluTanh" | "silu" | "sigmoid" | "tanh";

export interface LayerOptions {
  /** The name of the layer's module, such as `"encoder.layers.0"`. Weights with another prefix are ignored. */
  prefix?: string | undefined;
  /** A label that appears in the call's errors. */
  label?: string | undefined;
}

export interface FeedForwardOptions extends LayerOptions {
  activation?: Activation | undefined;
}

export interface MlpOptions extends FeedForwardOptions {
  /** The names of the linear layers, in order. By default they are the modules whose names end in numbers. */
  names?: readonly string[] | undefined;
}

export interface NormOptions extends LayerOptions {
  epsilon?: number | undefined;
}

export interface ConvBlockOptions extends FeedForwardOptions, NormOptions {
  stride?: number | undefined;
  padding?: number | undefined;
  /** The size and the stride of a max pool. */
  pool?: number | undefined;
}

export interface RotaryOptions {
  /** `"half"`, the default, pairs feature `i` with `i + size / 2`. `"interleaved"` pairs neighbours. */
  pairing?: "half" | "interleaved" | undefined;
  base?: number | undefined;
  /** The position of the first token. */
  offset?: number | undefined;
}

export interface AttentionOptions extends LayerOptions {
  heads: number;
  /** A mask that one of `masks` has made. */
  mask?: MLOperand | undefined;
  /** Applies rotary position embedding to the queries and the keys. */
  rotary?: RotaryOptions | undefined;
}

export interface EncoderOptions extends AttentionOptions, FeedForwardOptions, NormOptions {
  norm?: "layer" | "rms" | undefined;
}

export type BertEncoderOptions = Omit<EncoderOptions, "norm" | "rotary">;

type Layer<Options> = (builder: GraphBuilder, input: MLOperand, weights: Weights, options?: Options) => MLOperand;
type HeadedLayer<Options> = (builder: GraphBuilder, input: MLOperand, weights: Weights, options: Options) => MLOperand;

/** Each layer takes and gives float32, and computes what PyTorch's module does. */
export interface Layers {
  readonly linear: Layer<LayerOptions>;
  readonly mlp: Layer<MlpOptions>;
  /** Convolution, batch normalization, activation and max pool, of NCHW images. */
  readonly convBlock: Layer<ConvBlockOptions>;
  readonly layerNorm: Layer<NormOptions>;
  readonly rmsNorm: Layer<NormOptions>;
  readonly feedForward: Layer<FeedForwardOptions>;
  /** Rotary position embedding (RoPE) of an input of `[..., tokens, features]`. */
  readonly rotary: (builder: GraphBuilder, input: MLOperand, options?: RotaryOptions) => MLOperand;
  /** This and the encoders take `[batch, tokens, features]`. */
  readonly selfAttention: HeadedLayer<AttentionOptions>;
  /** A Transformer encoder layer that normalizes before each branch (pre-norm). */
  readonly encoderBlock: HeadedLayer<EncoderOptions>;
  /** A stack of `encoderBlock`s. */
  readonly encoder: HeadedLayer<EncoderOptions>;
  readonly bertEncoder: HeadedLayer<BertEncoderOptions>;
}

/** Each mask is an operand that is added to the attention scores, which are `[batch, heads, queries, keys]`. */
export interface Masks {
  /** A token attends to itself and to those before it. */
  readonly causal: (builder: GraphBuilder, length: number) => MLOperand;
  /** `keep` is `[batch, keys]`, with 0 for padding. */
  readonly padding: (builder: GraphBuilder, keep: MLOperand) => MLOperand;
  /** Item `i` has `lengths[i]` tokens, and then padding up to `length`. */
  readonly lengths: (builder: GraphBuilder, lengths: MLOperand, length: number) => MLOperand;
  /**
   * `allowed` is `[queries, keys]`, `[batch, queries, keys]` or all four axes, with 0 where a query must not attend.
   */
  readonly allow: (builder: GraphBuilder, allowed: MLOperand) => MLOperand;
  /** `bias` holds floats, in one of the shapes that `allow` takes. */
  readonly additive: (builder: GraphBuilder, bias: MLOperand) => MLOperand;
  readonly combine: (builder: GraphBuilder, ...masks: MLOperand[]) => MLOperand;
}
