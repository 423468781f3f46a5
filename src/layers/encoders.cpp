#include "layers/encoders.h"

namespace tensorlane::layers {
namespace {

Value bert_block(Builder& b, Value x, const Weights& w, const Encoder& encoder) {
  const int64_t features = x.dims<3>()[2];
  const auto add_and_normalize = [&](Value branch, const Weights& output) {
    const Value sum = b.add(linear(b, branch, output["dense"], features), x);
    return normalize(b, sum, output["LayerNorm"], encoder.norm, encoder.epsilon);
  };
  Values projections;
  for (const char* name : {"query", "key", "value"})
    projections.push_back(linear(b, x, w["attention.self"][name], features));
  x = add_and_normalize(attend(b, projections[0], projections[1], projections[2], encoder.attention),
                        w["attention.output"]);
  return add_and_normalize(activate(b, linear(b, x, w["intermediate.dense"]), encoder.activation), w["output"]);
}

// Blocks are numbered from 0 on, so a gap in the numbers shows as a missing weight.
Value stack(Builder& b, Value x, const Weights& blocks, const Encoder& encoder, decltype(bert_block) block) {
  const size_t count = std::max<size_t>(blocks.numbered("").size(), 1);
  for (size_t i = 0; i < count; ++i) x = block(b, x, blocks[text(i)], encoder);
  return x;
}

}  // namespace

Value encoder_block(Builder& b, Value x, const Weights& w, const Encoder& encoder) {
  const auto normalized = [&](const char* name) { return normalize(b, x, w[name], encoder.norm, encoder.epsilon); };
  x = b.add(self_attention(b, normalized("norm1"), w["self_attn"], encoder.attention), x);
  return b.add(feed_forward(b, normalized("norm2"), w, encoder.activation), x);
}

Value encoder_stack(Builder& b, Value x, const Weights& w, const Encoder& encoder) {
  x = stack(b, x, w["layers"], encoder, encoder_block);
  return w["norm"].is_empty() ? x : normalize(b, x, w["norm"], encoder.norm, encoder.epsilon);
}

Value bert_encoder(Builder& b, Value x, const Weights& w, const Encoder& encoder) {
  return stack(b, x, w["layer"], encoder, bert_block);
}

}  // namespace tensorlane::layers
