// The plain recurrent cell, and SVDF.
#include "formats/tflite/lowering.h"
#include "formats/tflite/operators/recurrence.h"
#include "formats/tflite/operators/weights.h"
#include "ops/scan.h"

namespace tensorlane::tflite {
namespace {

// A direction's inputs are its weights, recurrent weights, bias and state. The auxiliary weights come last.
template <class Options>
Direction cell(Builder& b, const Operator& op) {
  const Activation activation = op.options<Options>().fused_activation_function();
  const bool asymmetric = op.options<Options>().asymmetric_quantize_inputs();
  return [&b, &op, activation, asymmetric](Value x, Value auxiliary, bool is_backward) {
    const size_t first = is_backward ? 5 : 1;
    Value sums =
        project_sequence(b, x.require_dtype(DType::kFloat32), op.input(first), op.input(first + 2), asymmetric);
    if (auxiliary) sums = b.add(sums, project_sequence(b, auxiliary, op.input(is_backward ? 11 : 10), {}, asymmetric));
    const Value state = b.reshape(op.input(first + 3), axes_between(sums.shape(), 1));
    const Values results = scan(b, {sums}, {state}, [&](ScanStep& step) {
      const Value recurrent = project(step.b, step.states[0], step.use(op.input(first + 1)), {}, asymmetric);
      return Values{activate(step.b, step.b.add(step.items[0], recurrent), activation)};
    });
    op.update(first + 3, results[1]);
    return results[0];
  };
}

Value rnn(Builder& b, const Operator& op) { return run_step(b, op, cell<fb::RNNOptions>(b, op)); }

Value sequence_rnn(Builder& b, const Operator& op) {
  return run_forward(b, op, op.options<fb::SequenceRNNOptions>().time_major(), cell<fb::SequenceRNNOptions>(b, op));
}

Values bidirectional_rnn(Builder& b, const Operator& op) {
  using Options = fb::BidirectionalSequenceRNNOptions;
  const auto& options = op.options<Options>();
  return run_both_ways(b, op, {options.time_major(), options.merge_outputs(), op.optional_input(9), op.has_input(10)},
                       cell<Options>(b, op));
}

// Sums the products of `a` and `w` along `axes` in 32 bits, adds a bias, and requantizes the result to `element`.
Value integer_sums(Builder& b, Value a, Value w, const Ints& axes, Value bias, const ElementType& element) {
  const auto centered = [&](Value x) {
    if (x.element().is_per_channel()) unsupported("its weights cannot have a scale for each channel");
    return b.sub(b.convert(b.reinterpret(x, x.dtype()), DType::kInt32),
                 b.scalar(x.element().zero_point(), DType::kInt32));
  };
  Value sums = b.reduce(ReduceOp::kSum, b.mul(centered(a), centered(w)), axes, false);
  if (bias) sums = b.add(sums, bias);
  const FixedPoint factor(a.element().scale() * w.element().scale() / element.scale());
  return b.opaque_one({sums}, {element, sums.shape()}, [factor](Tensors in, Tensors out) {
    const auto [min, max] = range_of(out[0].dtype());
    Ints values = read_integers(in[0]);
    for (int64_t& x : values)
      x = std::clamp(int64_t{factor.times(static_cast<int32_t>(x))} + out[0].type.element.zero_point(), min, max);
    write_integers(values, out[0]);
  });
}

// SVDF is a dense layer, and then a filter over the last few values of each of its results. `rank` of those add up to
// one unit.
Value svdf(Builder& b, const Operator& op) {
  const auto& options = op.options<fb::SVDFOptions>();
  const Value x = op.input(0);
  const int64_t batch = x.dims<2>()[0];
  const auto [filters, memory] = op.input(2).dims<2>();
  const int64_t rank = options.rank();
  if (rank < 1 || filters % rank != 0) malformed(filters, " filters cannot have the rank ", rank);
  const bool integer = x.element().is_quantized();
  const Value past = b.reshape(op.input(4), {batch, filters, memory});
  const Value to_features = op.input(1).require_shape({filters, x.dim(1)});
  const Value features = integer ? integer_sums(b, b.expand_dims(x, 1), to_features, {2}, {}, past.element())
                                 : project(b, x, to_features, {}, options.asymmetric_quantize_inputs());
  const Value state = b.concat({b.slice_axis(past, 2, 1, memory - 1), b.expand_dims(features, 2)}, 2);
  op.update(4, state);

  const Shape by_unit{filters / rank, rank * memory};
  const Value rows = b.reshape(state, joined({batch}, by_unit));
  const Value bias = op.has_input(3) ? op.input(3).require_shape({by_unit[0]}) : Value();
  // LiteRT's integer kernel insists on RELU, and then does not apply it.
  if (integer) return integer_sums(b, rows, b.reshape(op.input(2), by_unit), {2}, bias, op.declared_output().element);
  const Value weights = b.reshape(b.dequantize(weights_for(b, x, op.input(2))), by_unit);
  const Value sums = b.reduce(ReduceOp::kSum, b.mul(rows, weights), {2}, false);
  return activate(b, bias ? b.add(sums, bias) : sums, options.fused_activation_function());
}

constexpr auto kOperators = std::to_array<Lowering>({
    {Code::BIDIRECTIONAL_SEQUENCE_RNN, bidirectional_rnn},
    {Code::RNN, rnn},
    {Code::SVDF, svdf},
    {Code::UNIDIRECTIONAL_SEQUENCE_RNN, sequence_rnn},
});

}  // namespace

Family rnn_operators() { return kOperators; }

}  // namespace tensorlane::tflite
