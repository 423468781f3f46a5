// The operators that Circle adds to TFLite's. Their operands are never quantized: see circle/quantized.h.
#include "formats/tflite/lowering.h"
#include "formats/tflite/operators/recurrence.h"
#include "ops/norms.h"
#include "ops/recurrent.h"
#include "ops/rope.h"
#include "ops/scan.h"

namespace tensorlane::tflite {
namespace {

// As in onert, an epsilon of 0 stands for the default.
double epsilon_or(float stored, double fallback) { return stored == 0 ? fallback : stored; }

// An image has its channels last, but a sequence has them before its length.
Value instance_norm(Builder& b, const Operator& op) {
  const auto& options = op.options<cb::InstanceNormOptions>();
  const Value x = op.input(0);
  const bool is_sequence = x.rank() == 3;
  if (!is_sequence) x.require_rank(4);
  const Value normal =
      normalize(b, NormOp::kLayer, x, {}, {}, is_sequence ? Ints{2} : Ints{1, 2}, epsilon_or(options.epsilon(), 1e-5));
  return activate(b, scale_and_shift(b, normal, op.input(1), op.optional_input(2), is_sequence ? 1 : 3),
                  Activation{options.fused_activation_function()});
}

// Early files have a shift too.
Value root_mean_square_norm(Builder& b, const Operator& op) {
  const double epsilon = epsilon_or(op.options<cb::RmsNormOptions>().epsilon(), 1e-6);
  const Value x = op.input(0);
  // The node's scale has a value for each channel, but the file's may have one for all.
  const Value scale = b.broadcast(along_axis(b, op.input(1), x, -1), {x.dim(-1)});
  return scale_and_shift(b, normalize(b, NormOp::kRms, x, scale, {}, {-1}, epsilon), {}, op.optional_input(2), -1);
}

// The table of sines comes before that of cosines.
Value rotate(Builder& b, const Operator& op) {
  const cb::RoPEMode mode = op.options<cb::RoPEOptions>().mode();
  if (mode != cb::RoPEMode::GPT_NEOX && mode != cb::RoPEMode::GPT_J)
    unsupported("the mode ", static_cast<int>(mode), " is not supported");
  return rope(b, op.input(0), op.input(2), op.input(1),
              mode == cb::RoPEMode::GPT_J ? Pairing::kInterleaved : Pairing::kHalves);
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
      const auto gate = [&](int64_t i) {
        return GruStep::Gate{s.slice_axis(step.items[0], 1, i * units, units),
                             s.slice_axis(memory, 1, i * units, units)};
      };
      return Values{gru_step(s, {gate(0), gate(1), gate(2)}, before, usual_activation)};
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
    {cb::BuiltinOperator::ROPE, rotate},
});

}  // namespace

Family circle_operators() { return kOperators; }

}  // namespace tensorlane::tflite
