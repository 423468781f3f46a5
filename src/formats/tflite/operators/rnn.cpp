// The plain recurrent cell, and SVDF.
#include "base/budget.h"
#include "formats/tflite/lowering.h"
#include "formats/tflite/operators/recurrence.h"
#include "formats/tflite/operators/weights.h"
#include "numerics/fixed_point_lanes.h"
#include "numerics/integer_products.h"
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

bool is_int8_or_int16(DType dtype) { return dtype == DType::kInt8 || dtype == DType::kInt16; }

// The kernel of `integer_sums` for the types that TFLite has.
void vector_sums(FixedPoint factor, Tensors in, Tensors out) {
  const size_t units = in[1].shape()[0];
  const size_t length = in[1].shape()[1];
  const size_t rows = in[0].shape()[1];
  const size_t batch = in[0].shape()[0];
  charge_compiled_work(4 * static_cast<double>(batch) * static_cast<double>(units * length));
  const Bytes a = widened(in[0], in[0].type.element.zero_point());
  const Bytes buffer = Bytes::uninitialized(words_for(units) * sizeof(Words));
  const WordRow sums = buffer.as<Words>();
  for (size_t i = 0; i < batch; ++i) {
    std::memset(buffer.data(), 0, buffer.size());
    if (in.size() > 2) std::memcpy(buffer.data(), in[2].bytes.data(), in[2].bytes.size());
    add_products({in[1].bytes.data(), length, in[1].dtype() == DType::kInt16},
                 {a.as<int16_t>().data() + i * rows * length, rows == 1 ? 0 : length}, length, units, sums);
    scale_row(sums, factor);
    offset_row(sums, out[0].type.element.zero_point(), range_of(out[0].dtype()));
    store_row(sums, out[0], i);
  }
}

// Sums the products of `a` and `w` along the last axis in 32 bits, adds a bias, and requantizes to `element`.
// `w` is [units, length], and `a` is [batch, units, length] or [batch, 1, length].
Value integer_sums(Builder& b, Value a, Value w, Value bias, const ElementType& element) {
  if (a.element().is_per_channel() || w.element().is_per_channel())
    unsupported("its weights cannot have a scale for each channel");
  const FixedPoint factor(a.element().scale() * w.element().scale() / element.scale());
  const bool is_int16_when_centered =
      a.dtype() == DType::kInt8 || (a.dtype() == DType::kInt16 && a.element().zero_point() == 0);
  if (is_int16_when_centered && is_int8_or_int16(w.dtype()) && w.element().zero_point() == 0 &&
      is_int8_or_int16(element.dtype()) && (!bias || bias.element() == DType::kInt32)) {
    const auto kernel = [factor](Tensors in, Tensors out) { vector_sums(factor, in, out); };
    Values inputs{a, w};
    if (bias) inputs.push_back(bias);
    return b.emit(Opaque{.kernel = kernel, .is_vectorized = true}, inputs, {{element, {a.dim(0), w.dim(0)}}})[0];
  }
  const auto centered = [&](Value x) {
    return b.sub(b.convert(b.reinterpret(x, x.dtype()), DType::kInt32),
                 b.scalar(x.element().zero_point(), DType::kInt32));
  };
  Value sums = b.reduce(ReduceOp::kSum, b.mul(centered(a), centered(w)), {2}, false);
  if (bias) sums = b.add(sums, bias);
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
  const Value features = integer ? integer_sums(b, b.expand_dims(x, 1), to_features, {}, past.element())
                                 : project(b, x, to_features, {}, options.asymmetric_quantize_inputs());
  const Value state = b.concat({b.slice_axis(past, 2, 1, memory - 1), b.expand_dims(features, 2)}, 2);
  op.update(4, state);

  const Shape by_unit{filters / rank, rank * memory};
  const Value rows = b.reshape(state, joined({batch}, by_unit));
  const Value bias = op.has_input(3) ? op.input(3).require_shape({by_unit[0]}) : Value();
  // LiteRT's integer kernel insists on RELU, and then does not apply it.
  if (integer) return integer_sums(b, rows, b.reshape(op.input(2), by_unit), bias, op.declared_output().element);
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
