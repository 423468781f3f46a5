// The operators that Circle adds to TFLite's. Their operands are never quantized: see circle/quantized.h.
#include "formats/tflite/lowering.h"
#include "formats/tflite/operators/recurrence.h"
#include "ops/composites.h"
#include "ops/scan.h"

namespace tensorlane::tflite {
namespace {

// Multiplies by input 1 and adds input 2, if there is one. Each has one value, or one for each index of `axis`.
Value scale_and_shift(Builder& b, const Operator& op, Value x, int64_t axis) {
  const auto along_axis = [&](Value parameter) {
    if (parameter.count() != 1 && parameter.count() != x.dim(axis))
      invalid(parameter.type(), " does not match axis ", axis, " of ", x.shape());
    return b.reshape(parameter, joined({-1}, Shape(x.rank() - 1 - resolve_axis(axis, x.rank()), 1)));
  };
  const Value scaled = b.mul(x, along_axis(op.input(1)));
  return op.has_input(2) ? b.add(scaled, along_axis(op.input(2))) : scaled;
}

// As in onert, an epsilon of 0 stands for the default.
double epsilon_or(float stored, double fallback) { return stored == 0 ? fallback : stored; }

// An image has its channels last, but a sequence has them before its length.
Value instance_norm(Builder& b, const Operator& op) {
  const auto& options = op.options<cb::InstanceNormOptions>();
  const Value x = op.input(0);
  const bool is_sequence = x.rank() == 3;
  if (!is_sequence) x.require_rank(4);
  const Value normal =
      layer_norm(b, x, {}, {}, is_sequence ? Ints{2} : Ints{1, 2}, epsilon_or(options.epsilon(), 1e-5));
  return activate(b, scale_and_shift(b, op, normal, is_sequence ? 1 : 3),
                  Activation{options.fused_activation_function()});
}

// Early files have a shift too.
Value root_mean_square_norm(Builder& b, const Operator& op) {
  const double epsilon = epsilon_or(op.options<cb::RmsNormOptions>().epsilon(), 1e-6);
  return scale_and_shift(b, op, rms_norm(b, op.input(0), epsilon), -1);
}

// Turns pairs of the last axis: its halves for GPT-NeoX, and neighbours for GPT-J.
// The tables of sines and cosines are as wide as the input, and broadcast over its other axes.
Value rope(Builder& b, const Operator& op) {
  const cb::RoPEMode mode = op.options<cb::RoPEOptions>().mode();
  if (mode != cb::RoPEMode::GPT_NEOX && mode != cb::RoPEMode::GPT_J)
    unsupported("the mode ", static_cast<int>(mode), " is not supported");
  const Value x = op.input(0);
  const int64_t width = x.dim(-1);
  if (width % 2 != 0 || op.input(1).dim(-1) != width || op.input(2).dim(-1) != width)
    invalid("the tables ", op.input(1).shape(), " and ", op.input(2).shape(), " cannot turn the pairs of ", x.shape());
  if (x.count() == 0) return x;
  const Value pairs = b.reshape(x, {-1, mode == cb::RoPEMode::GPT_J ? 2 : width});
  const int64_t half = pairs.dim(1) / 2;
  const Value turned =
      b.concat({b.unary(UnaryOp::kNeg, b.slice_axis(pairs, 1, half, half)), b.slice_axis(pairs, 1, 0, half)}, 1);
  return b.add(b.mul(x, op.input(2)), b.mul(b.reshape(turned, x.shape()), op.input(1))).require_shape(x.shape());
}

// Keras's cell: the gates are update, reset and candidate, and the reset comes after the recurrent product.
Value gru(Builder& b, const Operator& op) {
  const auto& options = op.options<cb::GRUOptions>();
  const Activation activation{options.fused_activation_function()};
  // ONE writes NONE, and means tanh.
  if (activation != Activation::NONE && activation != Activation::TANH)
    unsupported("the activation ", fb::EnumNameActivationFunctionType(activation), " is not supported");
  const auto [first, second, depth] = op.input(0).dims<3>();
  const int64_t units = op.input(5).dim(-1);
  const Value state = b.reshape(op.input(5), {-1, units});
  // ONE's kernels apply input 1 to the sequence and input 3 to the state, and its names for them say the opposite.
  // Files that follow the names can be told only by their shapes.
  const size_t forward = op.input(1).dim(-1) == depth ? 1 : 3;
  const size_t recurrent = 4 - forward;
  // ONE puts time first without setting `time_major`, so the state's size has a say.
  const bool time_major = options.time_major() || first != state.dim(0);
  const Value y = run_forward(b, op, time_major, [&](Value x, Value /*auxiliary*/, bool /*is_backward*/) {
    state.require_shape({x.dim(1), units});
    const Value weights = op.input(forward).require_shape({3 * units, x.dim(2)});
    const Value sums = project_sequence(b, x, weights, op.optional_input(forward + 1), false);
    const Values results = scan(b, {sums}, {state}, [&](ScanStep& step) {
      Builder& s = step.b;
      const Value before = step.states[0];
      const Value memory = s.matmul(before, step.use(op.input(recurrent).require_shape({3 * units, units})),
                                    step.use(op.optional_input(recurrent + 1)), {true});
      const auto part = [&](Value all, int64_t gate) { return s.slice_axis(all, 1, gate * units, units); };
      const auto gate = [&](int64_t i) {
        return s.unary(UnaryOp::kSigmoid, s.add(part(step.items[0], i), part(memory, i)));
      };
      const Value candidate = s.unary(UnaryOp::kTanh, s.add(part(step.items[0], 2), s.mul(gate(1), part(memory, 2))));
      return Values{s.add(candidate, s.mul(gate(0), s.sub(before, candidate)))};
    });
    return options.return_sequences() ? results[0] : b.expand_dims(results[1], 0);
  });
  // ONE's tools differ on whether the last state has an axis of time.
  return options.return_sequences() || op.declared_output().shape.size() == 3 ? y : b.reshape(y, state.shape());
}

constexpr auto kOperators = std::to_array<Lowering>({
    {cb::BuiltinOperator::GRU, gru},
    {cb::BuiltinOperator::INSTANCE_NORM, instance_norm},
    {cb::BuiltinOperator::RMS_NORM, root_mean_square_norm},
    {cb::BuiltinOperator::ROPE, rope},
});

}  // namespace

Family circle_operators() { return kOperators; }

}  // namespace tensorlane::tflite
