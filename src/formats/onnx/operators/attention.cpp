// The standard's attention, and its rotary position embedding.
#include "formats/onnx/operators/formulas.h"
#include "formats/onnx/operators/heads.h"
#include "ops/scan.h"

namespace tensorlane::onnx {
namespace {

Values standard_attention(Builder& b, const Operator& op) {
  const bool is_flat = op.input(0).rank() == 3;
  const auto heads = [&](size_t i, const char* count) {
    const Value x = is_flat ? split_heads(b, op.input(i), head_count(op, count)) : op.input(i);
    x.require_rank(4);
    return x;
  };
  if (op.has_input(4) != op.has_input(5)) malformed("past_key and past_value must be given together");
  if (op.has_input(4) && op.has_input(6)) malformed("nonpad_kv_seqlen cannot be given with past_key");
  // A cache of 16-bit floats is extended as it is stored.
  const Value keys = after_past(b, op.optional_input(4), heads(1, "kv_num_heads"));
  const Value values = after_past(b, op.optional_input(5), heads(2, "kv_num_heads"));
  HeadAttention a{b.widen(heads(0, "q_num_heads")), b.widen(keys), b.widen(values)};
  const int64_t seen = keys.dim(2);
  if (op.has("scale")) a.scale = op.get_float("scale", 0);
  a.softcap = op.get_float("softcap", 0);
  if (op.has_output(3)) {
    const int64_t mode = op.get_int("qk_matmul_output_mode", 0);
    if (mode < 0 || mode > HeadAttention::kNormalized) malformed("the qk_matmul_output_mode cannot be ", mode);
    a.shown = static_cast<HeadAttention::Step>(mode);
  }
  if (const Value mask = op.optional_input(3)) {
    mask.dtype() == DType::kBool ? a.hide_unless(b, mask) : a.add(b, b.widen(mask));
    // Before opset 24, a single column broadcasts.
    if (mask.rank() > 0 && mask.dim(-1) < seen && (op.opset() >= 24 || mask.dim(-1) != 1)) {
      Pad missing{Ints(mask.rank()), Ints(mask.rank()), -HUGE_VAL};
      missing.after.back() = seen - mask.dim(-1);
      a.bias = b.pad(a.bias, missing);
    }
  }
  Value offset = b.scalar(op.has_input(4) ? static_cast<double>(op.input(4).dim(2)) : 0);
  if (op.has_input(6)) {
    const Value lengths = per_batch(b, op.input(6), keys.dim(0));
    a.hide_unless(b, b.binary(BinaryOp::kLess, count_along(b, 3, seen), lengths));
    offset = b.sub(lengths, b.scalar(static_cast<double>(a.queries.dim(2))));
  }
  const int64_t before = op.get_int("left_window_size", -1);
  const int64_t after = op.get_int("right_window_size", -1);
  if (before < -1 || after < -1) malformed("a window's size cannot be below -1");
  a.may_be_blind = a.bias || before >= 0;
  a.limit(b, offset, before, op.get_flag("is_causal") ? 0 : after);
  const Values y = a.apply(b);
  return {stored_as(b, is_flat ? join_heads(b, y[0]) : y[0], op.input(0).dtype()), keys, values,
          a.shown ? stored_as(b, y[1], op.input(0).dtype()) : Value()};
}

Value rotary_embedding(Builder& b, const Operator& op) {
  const bool is_flat = op.input(0).rank() == 3;
  const Value x = is_flat ? split_heads(b, op.input(0), head_count(op, "num_heads")) : op.input(0);
  const int64_t given = op.get_int("rotary_embedding_dim", 0);
  const int64_t width = given == 0 ? x.dim(-1) : given;
  const auto table = [&](size_t i) {
    const Value all = op.stored_input(i);
    if (all.dim(-1) != width / 2) invalid("the table ", all.shape(), " cannot turn ", width, " features");
    return b.widen(op.has_input(3) ? b.gather(all, op.input(3), 0) : all);
  };
  const Value y = rotate(b, x, table(1), table(2), width, op.get_flag("interleaved"));
  return is_flat ? join_heads(b, y) : y;
}

// Each head has a state of [depth, width], to which a step adds the outer product of its key and its value.
Values linear_attention(Builder& b, const Operator& op) {
  const size_t rule = op.get_choice("update_rule", {"gated_delta", "gated", "delta", "linear"});
  const bool decays = rule < 2;
  const bool corrects = rule % 2 == 0;
  if (op.has_input(4) != decays || op.has_input(5) != corrects) malformed("decay and beta do not suit the update_rule");
  const int64_t query_heads = head_count(op, "q_num_heads");
  const int64_t key_heads = head_count(op, "kv_num_heads");
  const bool has_more = op.get_flag("v_num_heads");
  const int64_t heads = has_more ? head_count(op, "v_num_heads") : key_heads;
  if (query_heads % key_heads != 0 || heads % key_heads != 0 || (has_more && query_heads != key_heads))
    malformed("the counts of heads do not suit each other");
  const auto [batch, length, packed] = op.input(0).dims<3>();
  // Gives an input as [length, batch, heads, rows, columns]. Fewer heads than that are repeated.
  const auto steps_of = [&](size_t i, int64_t given, int64_t rows = 1) {
    const Value x = op.input(i).require_shape({batch, length, op.input(i).dim(-1)});
    const Value split = b.transpose(split_heads(b, b.convert(b.widen(x), DType::kFloat32), given), {2, 0, 1, 3});
    const int64_t size = split.dim(3);
    return b.reshape(b.broadcast(b.expand_dims(split, 3), {length, batch, given, heads * rows / given, size}),
                     {length, batch, heads, rows, size});
  };
  const int64_t group = query_heads / key_heads;
  Values sequences{steps_of(0, query_heads, group), steps_of(1, key_heads), steps_of(2, heads)};
  const int64_t depth = sequences[0].dim(4);
  const int64_t width = sequences[2].dim(4);
  if (decays) sequences.push_back(b.swap_last_axes(b.unary(UnaryOp::kExp, steps_of(4, heads))));
  if (corrects) sequences.push_back(steps_of(5, op.input(5).dim(-1) == 1 ? 1 : heads));
  if (sequences[1].dim(4) != depth || (corrects && sequences.back().dim(4) != 1))
    invalid("the keys or beta do not suit the queries ", op.input(0).shape());
  const Shape shape{batch, heads, depth, width};
  const Value state =
      op.has_input(3) ? b.convert(b.widen(op.input(3).require_shape(shape)), DType::kFloat32) : b.zeros({{}, shape});
  // A scan keeps the history of its first state, which is either the output or the heads' own.
  const auto run = [&](bool keeps_state) {
    return scan(b, sequences, {keeps_state ? state : b.zeros({{}, {batch, heads, group, width}}), state},
                [&](ScanStep& step) -> Values {
                  Builder& s = step.b;
                  const Value key = step.items[1];
                  Value value = step.items[2];
                  Value next = decays ? s.mul(step.states[1], step.items[3]) : step.states[1];
                  if (corrects) value = s.mul(s.sub(value, s.matmul(key, next)), step.items.back());
                  next = s.add(next, s.mul(s.swap_last_axes(key), value));
                  return {keeps_state ? next : s.matmul(step.items[0], next), next};
                });
  };
  const Values results = run(false);
  const double scale = op.get_float("scale", 0);
  const Value y = b.reshape(b.transpose(results[0], {1, 0, 2, 3, 4}), {batch, length, heads * group * width});
  const Value kind = op.input(op.has_input(3) ? 3 : 0);
  return {
      stored_as(b, times(b, y, scale == 0 ? 1 / std::sqrt(static_cast<double>(depth)) : scale), op.input(0).dtype()),
      stored_as(b, results[2], kind.dtype()),
      op.has_output(2) ? stored_as(b, b.transpose(run(true)[0], {1, 0, 2, 3, 4}), kind.dtype()) : Value()};
}

constexpr auto kOperators = std::to_array<Lowering>({
    {"Attention", standard_attention, Lowering::kAsStored},
    {"LinearAttention", linear_attention, Lowering::kAsStored},
    Lowering("LinearAttention", linear_attention, Lowering::kAsStored)
        .contrib(6, "chunk_size kv_num_heads q_num_heads scale update_rule"),
    {"RotaryEmbedding", rotary_embedding},
});

}  // namespace

Family attention_operators() { return kOperators; }

}  // namespace tensorlane::onnx
