#include "formats/tflite/lowering.h"

namespace tensorlane::tflite {
namespace {

template <class Options>
DynamicRange dynamic_range(const Options& options, Value x, Value weights) {
  if (x.element().is_quantized() || !weights.element().is_quantized()) return DynamicRange::kNone;
  return options.asymmetric_quantize_inputs() ? DynamicRange::kAsymmetric : DynamicRange::kSymmetric;
}

Value fully_connected(Builder& b, const Operator& op) {
  const auto& options = op.options<fb::FullyConnectedOptions>();
  if (options.weights_format() != fb::FullyConnectedOptionsWeightsFormat::DEFAULT)
    unsupported("shuffled weights are not supported");
  if (length_of(options.quant_spec()) > 0) unsupported("the option quant_spec is not supported");
  const Value x = op.input(0);
  const Value weights = op.input(1);
  const auto [units, depth] = weights.dims<2>();
  const Value bias = op.has_input(2) ? b.reshape(op.input(2), {-1}) : Value();
  const Value y = b.matmul(b.reshape(x, {-1, depth}), weights, bias, {true, dynamic_range(options, x, weights)},
                           op.result(options.fused_activation_function()));
  if (!options.keep_num_dims()) return y;
  if (x.dim(-1) != depth) invalid("cannot multiply ", x.shape(), " by the transpose of ", weights.shape());
  Shape shape = x.shape();
  shape.back() = units;
  return b.reshape(y, shape);
}

Value batch_matmul(Builder& b, const Operator& op) {
  const auto& options = op.options<fb::BatchMatMulOptions>();
  const Value left = options.adj_x() ? b.swap_last_axes(op.input(0)) : op.input(0);
  const Value right = op.input(1);
  return b.matmul(left, right, {}, {options.adj_y(), dynamic_range(options, left, right)}, op.result());
}

constexpr auto kOperators = std::to_array<Lowering>({
    {Code::BATCH_MATMUL, batch_matmul},
    {Code::FULLY_CONNECTED, fully_connected},
});

}  // namespace

Family matrix_operators() { return kOperators; }

}  // namespace tensorlane::tflite
