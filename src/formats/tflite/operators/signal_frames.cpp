// TFLite Micro's operators that keep a stream's samples from run to run. What is not yet valid is zero.
#include "formats/tflite/flex_options.h"
#include "formats/tflite/lowering.h"

namespace tensorlane::tflite {
namespace {

// Puts `x` after the last `kept` samples that came before it, along the last axis.
Value after_history(Builder& b, const Operator& op, Value x, int64_t kept) {
  const TensorType type{x.element(), joined(axes_between(x.shape(), 0, x.rank() - 1), {kept})};
  const size_t variable = op.own_variable(type);
  const Value all = b.concat({op.scope().load(variable), x}, -1);
  op.scope().store(variable, b.slice_axis(all, -1, x.dim(-1), kept));
  return all;
}

// Adds to a counter, and gives its earlier value. Past `limit`, it goes back to `restart`.
Value count_up(Builder& b, const Operator& op, int64_t step, int64_t limit, int64_t restart) {
  const auto number = [&](int64_t value) { return b.scalar(static_cast<double>(value), DType::kInt64); };
  const size_t variable = op.own_variable({DType::kInt64, {}});
  const Value count = op.scope().load(variable);
  const Value next = b.add(count, number(step));
  op.scope().store(variable, b.select(b.binary(BinaryOp::kGreater, next, number(limit)), number(restart), next));
  return count;
}

Value is_at_least(Builder& b, Value count, int64_t least) {
  return b.binary(BinaryOp::kGreaterEqual, count, b.scalar(static_cast<double>(least), DType::kInt64));
}

Values if_valid(Builder& b, const Operator& op, Value x, Value valid) {
  return {b.select(valid, x, b.zeros({x.element(), {}})), b.reshape(valid, op.declared_output(1).shape)};
}

Value delay(Builder& b, const Operator& op) {
  const Value x = op.input(0);
  return b.slice_axis(after_history(b, op, x, FlexOptions(op.custom_options()).integer("delay_length")), -1, 0,
                      x.dim(-1));
}

// A frame is given once all of its samples have arrived. Without a prefill of zeros, the first frame starts at the
// first sample.
Values framer(Builder& b, const Operator& op) {
  const FlexOptions options(op.custom_options());
  const int32_t size = options.integer("frame_size", 1);
  const int64_t step = options.integer("frame_step", 1, size);
  const Value x = op.input(0);
  if (x.dim(-1) % step != 0) invalid("steps of ", step, " do not tile ", x.shape());
  const bool prefill = options.flag("prefill");
  const int64_t kept = prefill ? size - step : (size - 1) / step * step;
  const Shape frames{x.dim(-1) / step, size};
  Ints samples(element_count(frames));
  for (int64_t i = 0; i < std::ssize(samples); ++i) samples[i] = i / size * step + i % size;
  const Value y = b.gather(after_history(b, op, x, kept), b.reshape(b.indices(samples), frames), -1);
  return if_valid(b, op, y, is_at_least(b, count_up(b, op, x.dim(-1), kept, kept), prefill ? 0 : kept));
}

// Gives a frame with its neighbours, every `step` frames. The first frame stands in for those before it.
Values stacker(Builder& b, const Operator& op) {
  const FlexOptions options(op.custom_options());
  const int32_t left = options.integer("stacker_left_context", 0, INT16_MAX);
  const int32_t right = options.integer("stacker_right_context", 0, INT16_MAX);
  const int32_t step = options.integer("stacker_step", 1, left + right + 1);
  const Value x = op.input(0).require_shape({options.integer("num_channels")});
  const TensorType type{x.element(), {left + right + 1, x.count()}};

  const Value count = count_up(b, op, 1, right + step, right + 1);
  const size_t variable = op.own_variable(type);
  const Value before = b.select(is_at_least(b, count, 1), op.scope().load(variable), x);
  const Value frames = b.concat({b.slice_axis(before, 0, 1, left + right), b.expand_dims(x, 0)}, 0);
  op.scope().store(variable, frames);
  const Value is_first = b.binary(BinaryOp::kEqual, count, b.scalar(right, DType::kInt64));
  return if_valid(b, op, b.reshape(frames, {-1}),
                  b.binary(BinaryOp::kMax, is_first, is_at_least(b, count, right + step)));
}

// Adds frames that start `step` apart. Integers saturate at each addition.
Value overlap_add(Builder& b, const Operator& op) {
  const Value x = op.input(0);
  if (x.dtype() != DType::kFloat32) x.require_dtype(DType::kInt16);
  const size_t frames = x.dim(-2);
  const size_t size = x.dim(-1);
  const size_t step = FlexOptions(op.custom_options()).integer("frame_step", 1, static_cast<int32_t>(size));
  const Shape outer = axes_between(x.shape(), 0, x.rank() - 2);
  const TensorType tail{x.dtype(), joined(outer, {static_cast<int64_t>(size - step)})};
  const TensorType head{x.dtype(), joined(outer, {static_cast<int64_t>(frames * step)})};
  const size_t variable = op.own_variable(tail);

  const Value start = b.concat({op.scope().load(variable), b.zeros(head)}, -1);
  const Value sums = b.opaque_one({b.reinterpret(x, x.dtype()), start}, start.type(), [=](Tensors in, Tensors out) {
    const Reals samples = read_reals(in[0]);
    Reals totals = read_reals(in[1]);
    for (size_t i = 0; i < samples.size(); ++i) {
      const size_t frame = i / size;
      double& total = totals[frame * step + frame / frames * (size - step) + i % size];
      total =
          is_float(in[0].dtype()) ? total + samples[i] : std::clamp<double>(total + samples[i], INT16_MIN, INT16_MAX);
    }
    write_reals(totals, out[0]);
  });
  op.scope().store(variable, b.slice_axis(sums, -1, head.shape.back(), tail.shape.back()));
  return b.slice_axis(sums, -1, 0, head.shape.back());
}

constexpr auto kOperators = std::to_array<Lowering>({
    Lowering("SignalDelay", delay).stateful(),
    Lowering("SignalFramer", framer).stateful(),
    Lowering("SignalOverlapAdd", overlap_add).stateful(),
    Lowering("SignalStacker", stacker).stateful(),
});

}  // namespace

Family signal_frames_operators() { return kOperators; }

}  // namespace tensorlane::tflite
