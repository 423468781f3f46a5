#include "layers/masks.h"

#include "base/error.h"

namespace tensorlane::layers {
namespace {

// This is finite because with an infinity, a query that may see nothing would give NaNs, which the next layer would
// spread to all tokens.
constexpr float kHidden = -1e30F;

Value hide_unless(Builder& b, Value is_seen) { return b.select(is_seen, b.scalar(0), b.scalar(kHidden)); }

Value with_four_axes(Builder& b, Value x) {
  if (x.rank() < 2 || x.rank() > 4) invalid("expected 2 to 4 axes, with queries and keys last, found ", x.shape());
  return x.rank() == 4 ? x : b.reshape(x, {-1, 1, x.dim(-2), x.dim(-1)});
}

Value positions(Builder& b, int64_t length) {
  // Attention over more keys would have more scores than a tensor can hold, so this refuses the length before the
  // positions are allocated.
  static_cast<void>(TensorType{DType::kFloat32, {length, length}}.byte_size());
  return b.convert(b.indices(iota(length)), DType::kFloat32);
}

}  // namespace

Value causal_mask(Builder& b, int64_t length) {
  const Value keys = positions(b, length);
  return hide_unless(b, b.binary(BinaryOp::kLessEqual, keys, b.reshape(keys, {1, 1, length, 1})));
}

Value padding_mask(Builder& b, Value keep) {
  keep.require_rank(2);
  return allowing_mask(b, b.expand_dims(keep, 1));
}

Value lengths_mask(Builder& b, Value lengths, int64_t length) {
  lengths.require_rank(1);
  const Value ends = b.reshape(b.convert(lengths, DType::kFloat32), {-1, 1, 1, 1});
  return hide_unless(b, b.binary(BinaryOp::kLess, positions(b, length), ends));
}

Value allowing_mask(Builder& b, Value allowed) {
  const Value numbers = b.convert(with_four_axes(b, allowed), DType::kFloat32);
  return hide_unless(b, b.binary(BinaryOp::kNotEqual, numbers, b.scalar(0)));
}

Value additive_mask(Builder& b, Value bias) {
  if (!is_float(bias.dtype())) invalid("what is added must be floats, not ", bias.type());
  return b.clamp(b.convert(with_four_axes(b, bias), DType::kFloat32), {.min = kHidden});
}

Value require_mask(Value mask) {
  if (mask.rank() != 4 || mask.dtype() != DType::kFloat32)
    invalid("a mask must be float32 with four axes, not ", mask.type(), ". Make one with `masks`");
  return mask;
}

}  // namespace tensorlane::layers
