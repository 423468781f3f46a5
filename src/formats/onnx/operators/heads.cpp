#include "formats/onnx/operators/heads.h"

#include "formats/onnx/operators/formulas.h"
#include "graph/shape_rules.h"
#include "ops/attention.h"
#include "ops/recurrent.h"
#include "ops/rope.h"

namespace tensorlane::onnx {
namespace {

// Beyond this, a float32 cannot tell positions apart.
constexpr int64_t kMostPositions = 1 << 24;

}  // namespace

int64_t head_count(const Operator& op, const char* name) {
  const int64_t heads = op.get_int(name);
  if (heads < 1 || heads > INT32_MAX) malformed("the attribute ", name, " cannot be ", heads);
  return heads;
}

Value split_heads(Builder& b, Value x, int64_t heads) {
  const auto [batch, length, width] = x.dims<3>();
  if (heads < 1 || width % heads != 0) invalid("cannot divide ", x.shape(), " into ", heads, " heads");
  return b.transpose(b.reshape(x, {batch, length, heads, width / heads}), {0, 2, 1, 3});
}

Value join_heads(Builder& b, Value x) {
  const auto [batch, heads, length, depth] = x.dims<4>();
  return b.reshape(b.transpose(x, {0, 2, 1, 3}), {batch, length, heads * depth});
}

Value after_past(Builder& b, Value past, Value x) { return past ? b.concat({past, x}, 2) : x; }

Value count_along(Builder& b, size_t axis, int64_t count) {
  if (count > kMostPositions)
    fail(ErrorCode::kLimitExceeded, "attention is over the limit of ", kMostPositions, " keys");
  return b.convert(positions_along(b, 4, axis, count), DType::kFloat32);
}

Value per_batch(Builder& b, Value numbers, int64_t batch) {
  return b.convert(b.reshape(numbers, {batch, 1, 1, 1}), DType::kFloat32);
}

Value rotate(Builder& b, Value x, Value cosines, Value sines, int64_t width, bool is_interleaved) {
  const int64_t depth = x.dims<4>()[3];
  if (width < 1 || width > depth) invalid("cannot turn ", width, " features of ", x.shape());
  // Both members of a pair have the same angle.
  const auto doubled = [&](Value table) {
    const auto [batch, length, columns] = table.dims<3>();
    if (length != x.dim(2)) invalid("the table ", table.shape(), " cannot turn ", x.shape());
    const Value half = b.expand_dims(b.slice_axis(table, 2, 0, width / 2), 3);
    return b.reshape(b.concat({half, half}, is_interleaved ? 3 : 2), {batch, 1, length, width});
  };
  const Value turned = rope(b, b.slice_axis(x, 3, 0, width), doubled(cosines), doubled(sines),
                            is_interleaved ? Pairing::kInterleaved : Pairing::kHalves);
  return width == depth ? turned : b.concat({turned, b.slice_axis(x, 3, width, depth - width)}, 3);
}

void HeadAttention::add(Builder& b, Value term) {
  if (term) bias = add_optional(b, bias, b.convert(term, queries.element()));
}

void HeadAttention::hide_unless(Builder& b, Value condition, double penalty) {
  add(b, b.select(condition, b.scalar(0), b.scalar(penalty)));
}

void HeadAttention::limit(Builder& b, Value offset, int64_t before, int64_t after) {
  if (before < 0 && after < 0) return;
  const Value places = b.add(count_along(b, 2, queries.dim(2)), offset);
  const auto bound = [&](BinaryOp comparison, double distance) {
    hide_unless(b, b.binary(comparison, count_along(b, 3, keys.dim(2)), b.add(places, b.scalar(distance))));
  };
  if (before >= 0) bound(BinaryOp::kGreaterEqual, -static_cast<double>(before));
  if (after >= 0) bound(BinaryOp::kLessEqual, static_cast<double>(after));
}

// The heads that share their keys become one with more queries, so that no keys are copied.
Values HeadAttention::apply(Builder& b) const {
  const auto [batch, heads, length, depth] = queries.dims<4>();
  const int64_t shared = keys.dims<4>()[1];
  const int64_t seen = keys.dim(2);
  const int64_t width = values.dims<4>()[3];
  if (shared == 0 || heads % shared != 0) invalid("the queries ", queries.shape(), " cannot share ", keys.shape());
  keys.require_shape({batch, shared, seen, depth});
  const Value contents = b.convert(values.require_shape({batch, shared, seen, width}), queries.element());
  const int64_t group = heads / shared;
  const Shape all{batch, heads, length, seen};
  const Value rows = b.reshape(queries, {batch, shared, group * length, depth});
  const double factor = scale.value_or(1 / std::sqrt(static_cast<double>(depth)));
  Value mask = bias;
  if (mask) {
    if (broadcast_shape(mask.shape(), all) != all)
      invalid("the mask ", mask.shape(), " does not suit the scores ", all);
    mask = b.reshape(mask, joined(Shape(4 - mask.rank(), 1), mask.shape()));
  }
  const auto unless_blind = [&](Value x) {
    if (!mask || !may_be_blind) return x;
    const Value best = b.reduce(ReduceOp::kMax, mask, {3}, true);
    return b.select(b.binary(BinaryOp::kEqual, best, like(b, best, -HUGE_VAL)), like(b, x, 0), x);
  };
  const Shape result{batch, heads, length, width};

  if (softcap <= 0 && !sinks && !shown) {
    Value grouped = mask;
    if (mask && group > 1 && mask.dim(1) * mask.dim(2) != 1) {
      const int64_t kept = mask.dim(1) == 1 ? 1 : shared;
      grouped = b.reshape(b.broadcast(mask, {mask.dim(0), kept * group, length, mask.dim(3)}),
                          {mask.dim(0), kept, group * length, mask.dim(3)});
    }
    Attention options{};
    options.scale = factor;
    return {unless_blind(b.reshape(attention(b, rows, keys, contents, grouped, options), result))};
  }

  std::array<Value, 4> steps{times(b, b.reshape(b.matmul(rows, keys, {}, {true}), all), factor)};
  steps[kCapped] =
      softcap > 0 ? times(b, b.unary(UnaryOp::kTanh, times(b, steps[kScaled], 1 / softcap)), softcap) : steps[kScaled];
  Value scores = steps[kBiased] = add_optional(b, steps[kCapped], mask);
  if (sinks) scores = b.concat({scores, b.broadcast(b.reshape(sinks, {-1, 1, 1}), {batch, heads, length, 1})}, 3);
  steps[kNormalized] = unless_blind(b.slice_axis(b.softmax(scores), 3, 0, seen));
  const Value y = b.matmul(b.reshape(steps[kNormalized], {batch, shared, group * length, seen}), contents);
  return {b.reshape(y, result), steps[shown.value_or(kScaled)]};
}

}  // namespace tensorlane::onnx
