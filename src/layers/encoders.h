// Transformer encoders, of [batch, tokens, features].
#pragma once

#include "layers/attention.h"
#include "layers/basic.h"

namespace tensorlane::layers {

struct Encoder {
  Attention attention;
  Activation activation;
  NormOp norm;
  double epsilon;
};

// PyTorch's TransformerEncoderLayer with `norm_first`, and its TransformerEncoder of those.
Value encoder_block(Builder& b, Value x, const Weights& w, const Encoder& encoder);
Value encoder_stack(Builder& b, Value x, const Weights& w, const Encoder& encoder);

// Hugging Face's BertEncoder, which normalizes after each residual.
Value bert_encoder(Builder& b, Value x, const Weights& w, const Encoder& encoder);

}  // namespace tensorlane::layers
