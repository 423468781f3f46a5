// What the attention operators share. Heads are [batch, heads, length, depth].
#pragma once

#include <optional>

#include "formats/onnx/lowering.h"

namespace tensorlane::onnx {

// Reads an attribute that counts heads.
int64_t head_count(const Operator& op, const char* name);

// These turn [batch, length, heads * depth] into heads, and back.
Value split_heads(Builder& b, Value x, int64_t heads);
Value join_heads(Builder& b, Value x);

// Appends keys or values to the past ones, which may be omitted.
Value after_past(Builder& b, Value past, Value x);

// Gives 0, 1, 2 and so on, along one axis of four. They are float32, which has fast kernels on every backend.
Value count_along(Builder& b, size_t axis, int64_t count);

// Turns a number for each of a batch into float32 of [batch, 1, 1, 1].
Value per_batch(Builder& b, Value numbers, int64_t batch);

// Turns the first `width` features of each head. The tables are [batch or 1, length, at least width / 2].
Value rotate(Builder& b, Value x, Value cosines, Value sines, int64_t width, bool is_interleaved);

// Several heads of queries may share each head of keys and values.
struct HeadAttention {
  // The steps that scores go through, in the order of the standard's qk_matmul_output_mode.
  enum Step : uint8_t { kScaled, kCapped, kBiased, kNormalized };

  // Adds to the scores. `term` broadcasts to [batch, heads, queries, keys], and may be omitted.
  void add(Builder& b, Value term);
  // Adds `penalty` where a condition is false.
  void hide_unless(Builder& b, Value condition, double penalty = -HUGE_VAL);
  // Lets each query see so many keys before and after its own place, or all if that is negative. The first query is at
  // `offset`.
  void limit(Builder& b, Value offset, int64_t before, int64_t after);

  // Gives the heads of the result, and then the scores if they are `shown`.
  Values apply(Builder& b) const;

  Value queries;
  Value keys;
  Value values;
  // The default is one over the root of the depth.
  std::optional<double> scale{};
  double softcap = 0;
  Value bias{};
  // A score for each head that takes its share of the softmax, and has no value.
  Value sinks{};
  // Whether a query may have no key to see. Its result is then 0.
  bool may_be_blind = false;
  std::optional<Step> shown{};
};

}  // namespace tensorlane::onnx
