#include "layers/attention.h"

#include <cmath>

#include "base/error.h"
#include "graph/shape_rules.h"
#include "layers/basic.h"
#include "layers/masks.h"
#include "ops/attention.h"
#include "ops/rope.h"

namespace tensorlane::layers {

Value rotate(Builder& b, Value x, const Rotary& rotary) {
  const int64_t tokens = x.dim(-2);
  const int64_t pairs = x.dim(-1) / 2;
  if (x.dim(-1) % 2 != 0) invalid("cannot pair the ", x.dim(-1), " features of ", x.shape());
  if (!(rotary.base > 0)) invalid("the base must be more than 0, not ", rotary.base);
  Reals rates;
  for (int64_t i = 0; i < 2 * pairs; ++i) {
    const int64_t pair = rotary.is_interleaved ? i / 2 : i % pairs;
    rates.push_back(std::pow(rotary.base, -static_cast<double>(pair) / static_cast<double>(pairs)));
  }
  const Value positions = b.convert(b.reshape(b.indices(iota(tokens)), {tokens, 1}), DType::kFloat64);
  const Value angles = b.mul(b.add(positions, b.scalar(static_cast<double>(rotary.offset), DType::kFloat64)),
                             b.constant(Tensor::of_reals({DType::kFloat64, {2 * pairs}}, rates)));
  const auto table = [&](UnaryOp op) { return b.convert(b.unary(op, angles), DType::kFloat32); };
  return rope(b, x, table(UnaryOp::kCos), table(UnaryOp::kSin),
              rotary.is_interleaved ? Pairing::kInterleaved : Pairing::kHalves);
}

Value attend(Builder& b, Value queries, Value keys, Value values, const Attention& attention) {
  const auto [batch, tokens, features] = queries.dims<3>();
  if (attention.heads < 1 || features % attention.heads != 0)
    invalid(features, " features do not make ", attention.heads, " heads");
  const Ints heads_first{0, 2, 1, 3};
  const Shape split{batch, tokens, attention.heads, features / attention.heads};
  const auto by_head = [&](Value x) { return b.transpose(b.reshape(x, split), heads_first); };
  const auto placed = [&](Value x) { return attention.rotary ? rotate(b, x, *attention.rotary) : x; };
  const Value scale = b.scalar(1 / std::sqrt(static_cast<double>(split[3])));
  if (const Value mask = attention.mask) {
    const Shape scores{batch, attention.heads, tokens, tokens};
    if (require_mask(mask).dim(3) != tokens || broadcast_shape(mask.shape(), scores) != scores)
      invalid("the mask ", mask.shape(), " does not suit the scores ", scores);
  }
  // The exact softmax sums in an order which padding does not change, so a text's result is the same in any batch.
  tensorlane::Attention options{};
  options.denormals = Denormals::kExact;
  // The queries are scaled, since they are usually fewer than the scores.
  const Value y = tensorlane::attention(b, placed(by_head(b.mul(queries, scale))), placed(by_head(keys)),
                                        by_head(values), attention.mask, options);
  return b.reshape(b.transpose(y, heads_first), queries.shape());
}

Value self_attention(Builder& b, Value x, const Weights& w, const Attention& attention) {
  const int64_t features = x.dims<3>()[2];
  Values projections;
  if (w["q_proj"].is_empty()) {
    const Value all = b.matmul(x, w.required(b, "in_proj_weight", {3 * features, features}),
                               w.optional(b, "in_proj_bias", {3 * features}), {true});
    for (int64_t i = 0; i < 3; ++i) projections.push_back(b.slice_axis(all, 2, i * features, features));
  } else {
    projections.push_back(linear(b, x, w["q_proj"]));
    for (const char* name : {"k_proj", "v_proj"}) projections.push_back(linear(b, x, w[name], projections[0].dim(2)));
  }
  return linear(b, attend(b, projections[0], projections[1], projections[2], attention),
                w.either({"out_proj", "o_proj"}), features);
}

}  // namespace tensorlane::layers
