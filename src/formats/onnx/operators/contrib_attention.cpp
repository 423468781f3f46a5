// The attention operators of com.microsoft, as onnxruntime's CPU kernels compute them.
#include <algorithm>

#include "formats/onnx/operators/formulas.h"
#include "formats/onnx/operators/heads.h"
#include "formats/onnx/operators/quantization.h"
#include "ops/cache.h"
#include "ops/padding.h"

namespace tensorlane::onnx {
namespace {

void refuse_flags(const Operator& op, std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (op.get_flag(name)) unsupported(name, " is not supported");
  }
}

HeadAttention attention_of(const Operator& op, Value queries, Value keys, Value values) {
  HeadAttention a{queries, keys, values};
  if (const double scale = op.get_float("scale", 0); scale != 0) a.scale = scale;
  return a;
}

// A mask has a flag for each key, or each sequence's end, or those and then each sequence's start.
void apply_masks(Builder& b, const Operator& op, HeadAttention& a, Value mask, int64_t past) {
  if (op.get_flag("unidirectional") && a.queries.dim(2) > 1) {
    if (past + a.queries.dim(2) != a.keys.dim(2)) invalid("unidirectional attention needs a new key for each query");
    a.limit(b, b.scalar(static_cast<double>(past)), -1, 0);
  }
  if (!mask) return;
  const int64_t batch = a.queries.dim(0);
  const int64_t seen = a.keys.dim(2);
  if (mask.rank() > 3) unsupported("a mask of four axes is not supported");
  Value room = b.convert(mask, DType::kFloat32);
  if (mask.rank() == 1) {
    if (mask.count() != batch && mask.count() != 2 * batch)
      invalid("the mask ", mask.shape(), " does not suit a batch of ", batch);
    const Value keys = count_along(b, 3, seen);
    const auto part = [&](int64_t i) { return per_batch(b, b.slice_axis(mask, 0, i * batch, batch), batch); };
    room = b.sub(part(0), keys);
    if (mask.count() > batch) room = b.binary(BinaryOp::kMin, room, b.sub(b.add(keys, b.scalar(1)), part(1)));
  } else {
    room = b.reshape(room, {mask.dim(0), 1, mask.rank() == 3 ? mask.dim(1) : 1, mask.dim(-1)});
  }
  a.hide_unless(b, b.binary(BinaryOp::kGreater, room, b.scalar(0)), op.get_float("mask_filter_value", -10000));
}

// `x` has the queries, the keys and the values side by side. `past` and the second result stack keys on values.
Values attend_within(Builder& b, const Operator& op, Value x, Value mask, Value past, Value bias) {
  refuse_flags(op, {"do_rotary", "past_present_share_buffer"});
  if (op.has_input(2)) x = b.add(x, op.input(2).require_shape({x.dim(-1)}));
  Ints sizes = op.get_ints("qkv_hidden_sizes");
  if (sizes.empty()) sizes.assign(3, x.dim(-1) / 3);
  Values parts;
  int64_t start = 0;
  for (const int64_t size : sizes) {
    parts.push_back(split_heads(b, b.slice_axis(x, -1, start, size), head_count(op, "num_heads")));
    start += size;
  }
  if (parts.size() != 3 || start != x.dim(-1)) invalid("cannot divide ", x.shape(), " into ", sizes);
  if (past && past.dims<5>()[0] != 2) invalid("the past cannot be ", past.shape());
  for (int64_t i = 0; past && i < 2; ++i)
    parts[i + 1] = after_past(b, b.reshape(b.slice_axis(past, 0, i, 1), axes_between(past.shape(), 1)), parts[i + 1]);
  HeadAttention a = attention_of(op, parts[0], parts[1], parts[2]);
  apply_masks(b, op, a, mask, past ? past.dim(3) : 0);
  a.add(b, bias);
  return {join_heads(b, a.apply(b)[0]),
          op.has_output(1) ? b.concat({b.expand_dims(a.keys, 0), b.expand_dims(a.values, 0)}, 0) : Value()};
}

Values self_attention(Builder& b, const Operator& op) {
  return attend_within(b, op, b.matmul(op.input(0), op.input(1)), op.optional_input(3), op.optional_input(4),
                       op.optional_input(5));
}

Values quantized_attention(Builder& b, const Operator& op) {
  const auto operand = [&](size_t i) { return Quantized{op.input(i), {op.input(3 + i), op.optional_input(6 + i)}}; };
  return attend_within(b, op, multiply_quantized(b, operand(0), operand(1)), op.optional_input(5), op.optional_input(8),
                       {});
}

Values multi_head_attention(Builder& b, const Operator& op) {
  if (!op.has_input(2)) unsupported("packed keys and values are not supported");
  if (op.has_input(6) != op.has_input(7)) malformed("past_key and past_value must be given together");
  Values parts;
  int64_t start = 0;
  for (size_t i = 0; i < 3; ++i) {
    Value x = op.input(i);
    // Keys and values that come as heads have had their bias.
    if (i == 0 || x.rank() != 4) {
      if (op.has_input(3)) x = b.add(x, b.slice_axis(op.input(3), 0, start, x.dim(-1))).require_shape(x.shape());
      start += x.dim(-1);
      x = split_heads(b, x, head_count(op, "num_heads"));
    }
    parts.push_back(i == 0 ? x : after_past(b, op.optional_input(5 + i), x));
  }
  HeadAttention a = attention_of(op, parts[0], parts[1], parts[2]);
  apply_masks(b, op, a, op.optional_input(4), op.has_input(6) ? op.input(6).dim(2) : 0);
  a.add(b, op.optional_input(5));
  if (op.has_output(3)) a.shown = HeadAttention::kBiased;
  const Values y = a.apply(b);
  return {join_heads(b, y[0]), a.keys, a.values, y.back()};
}

// The tables are the inputs `first` and the one after it.
Value rotate_at(Builder& b, const Operator& op, Value x, Value positions, size_t first, int64_t width,
                const char* interleaved) {
  const auto table = [&](size_t i) { return b.widen(b.gather(op.stored_input(i), positions, 0)); };
  return rotate(b, x, table(first), table(first + 1), width, op.get_flag(interleaved));
}

// Gives the int32 positions of a sequence that starts at `first`, which is float32 of [batch, 1, 1, 1] or a scalar.
Value positions_from(Builder& b, Value first, int64_t length) {
  const Value places = b.add(count_along(b, 3, length), first);
  return b.convert(b.reshape(places, {places.dim(0), length}), DType::kInt32);
}

// The scale is one that onnxruntime reads and does not use.
Value rotary_embedding(Builder& b, const Operator& op) {
  refuse_flags(op, {"is_packed_batching"});
  Value x = op.input(0);
  const bool is_flat = x.rank() == 3;
  const int64_t pairs = op.stored_input(2).dims<2>()[1];
  const int64_t given = op.get_int("rotary_embedding_dim", 0);
  if (is_flat)
    x = split_heads(b, x, given != 0 ? head_count(op, "num_heads") : x.dim(2) / std::max<int64_t>(2 * pairs, 1));
  Value positions = op.input(1);
  if (positions.rank() < 2) positions = positions_from(b, per_batch(b, positions, 1), x.dim(2));
  const Value y = rotate_at(b, op, x, positions, 2, given != 0 ? given : x.dim(-1), "interleaved");
  return is_flat ? join_heads(b, y) : y;
}

void rotate_new_tokens(Builder& b, const Operator& op, HeadAttention& a, Value past, bool is_first) {
  Value positions = op.optional_input(9);
  // First prompts count on from the first position that is given.
  if (!positions || is_first) {
    const Value start = positions ? per_batch(b, b.slice_axis(b.reshape(positions, {-1}), 0, 0, 1), 1) : past;
    positions = positions_from(b, start, a.queries.dim(2));
  }
  const int64_t width = 2 * op.stored_input(7).dims<2>()[1];
  for (Value* x : {&a.queries, &a.keys}) *x = rotate_at(b, op, *x, positions, 7, width, "rotary_interleaved");
}

// Gives the present keys and values. They keep the type in which the past ones are stored.
Values extend_cache(Builder& b, const Operator& op, const HeadAttention& a, Value counts, int64_t capacity) {
  Values present{a.keys, a.values};
  for (size_t i = 0; i < 2 && capacity != a.keys.dim(2); ++i) {
    const Value past = op.has_input(3 + i) ? op.stored_input(3 + i) : b.slice_axis(present[i], 2, 0, 0);
    present[i] = append_rows(b, past, present[i], counts, 2, capacity);
  }
  return present;
}

// Each sequence of the batch has its own count of past tokens, which the new ones follow. The cache keeps its size if
// it has room for the longest, and otherwise grows to that.
Values group_query_attention(Builder& b, const Operator& op) {
  refuse_flags(op, {"qk_output", "sliding_window_cache"});
  op.get_choice("k_quant_type", {"NONE"});
  op.get_choice("v_quant_type", {"NONE"});
  const int64_t total = op.integer(6);
  const int64_t heads = head_count(op, "num_heads");
  const int64_t shared = head_count(op, "kv_num_heads");
  const Value packed = op.has_input(1) ? Value() : split_heads(b, op.input(0), heads + 2 * shared);
  const auto part = [&](size_t i, int64_t first, int64_t count) {
    return packed ? b.slice_axis(packed, 1, first, count) : split_heads(b, op.input(i), count);
  };
  HeadAttention a = attention_of(op, part(0, 0, heads), part(1, heads, shared), part(2, heads + shared, shared));
  const auto [batch, query_heads, length, depth] = a.queries.dims<4>();
  if (a.keys.dim(2) != length) invalid("there must be a new key for each query");
  if (op.has_input(3) != op.has_input(4)) malformed("past_key and past_value must be given together");
  const int64_t stored = op.has_input(3) ? op.stored_input(3).dims<4>()[2] : 0;
  if (total < length) invalid("the total_sequence_length ", total, " is less than ", length);
  const int64_t capacity = std::max(total, stored);
  const Value slots = count_along(b, 3, capacity);
  const Value ends = b.add(per_batch(b, op.input(5), batch), b.scalar(1));
  // A first prompt may be padded at its end, and has no past.
  const bool is_first = total == length;
  Value past = b.scalar(0);
  if (!is_first) {
    // The lookup fails the run if a count does not fit the cache.
    const Value counts = b.reshape(count_along(b, 0, std::min(stored, capacity - length) + 1), {-1});
    past = b.gather(counts, b.convert(b.sub(ends, b.scalar(static_cast<double>(length))), DType::kInt32), 0);
  }

  if (op.get_flag("do_rotary")) rotate_new_tokens(b, op, a, past, is_first);
  const Values present = extend_cache(b, op, a, past, capacity);
  a.keys = b.widen(present[0]);
  a.values = b.widen(present[1]);

  const int64_t window = op.get_int("local_window_size", -1);
  if (window == 0) unsupported("the local_window_size 0 is not supported");
  const bool is_causal = op.get_flag("causal", true);
  if (is_first || !is_causal) a.hide_unless(b, b.binary(BinaryOp::kLess, slots, ends));
  a.limit(b, past, window > 0 ? window - 1 : -1, is_causal ? 0 : -1);
  a.may_be_blind = is_first;
  if (const Value bias = op.optional_input(10)) {
    if (bias.dims<4>()[3] < total) invalid("the attention_bias ", bias.shape(), " does not cover ", total, " keys");
    a.add(b, fit_axis(b, bias, 3, capacity));
  }
  a.softcap = op.get_float("softcap", 0);
  a.sinks = op.optional_input(11);
  if (!a.sinks && op.get_int("smooth_softmax", 0) == 1) a.sinks = like(b, a.queries, 0);
  return {join_heads(b, a.apply(b)[0]), present[0], present[1]};
}

constexpr auto kOperators = std::to_array<Lowering>({
    Lowering("Attention", self_attention)
        .contrib(6,
                 "do_rotary mask_filter_value num_heads past_present_share_buffer qkv_hidden_sizes "
                 "rotary_embedding_dim scale unidirectional"),
    Lowering("GroupQueryAttention", group_query_attention)
        .contrib(
            12,
            "causal do_rotary k_quant_type kv_cache_bit_width kv_num_heads local_window_size num_heads qk_norm_epsilon "
            "qk_output rotary_interleaved scale sliding_window_cache smooth_softmax softcap v_quant_type"),
    Lowering("MultiHeadAttention", multi_head_attention).contrib(8, "mask_filter_value num_heads scale unidirectional"),
    Lowering("QAttention", quantized_attention)
        .contrib(9, "do_rotary mask_filter_value num_heads past_present_share_buffer scale unidirectional"),
    Lowering("RotaryEmbedding", rotary_embedding)
        .contrib(4, "interleaved is_packed_batching num_heads rotary_embedding_dim scale"),
});

}  // namespace

Family contrib_attention_operators() { return kOperators; }

}  // namespace tensorlane::onnx
