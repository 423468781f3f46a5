// Operators that scale values by their neighbours along the last axis.
#include "formats/tflite/lowering.h"
#include "numerics/fixed_point_rows.h"

namespace tensorlane::tflite {
namespace {

Value softmax(Builder& b, const Operator& op) {
  const float beta = op.options<fb::SoftmaxOptions>().beta();
  const Value x = op.input(0);
  if (x.element().is_quantized() && beta > 0) {
    return b.softmax(b.reinterpret(x, ElementType(x.dtype(), x.element().scale() * beta, x.element().zero_point())),
                     op.result(), Denormals::kFlushed, double{x.element().scale()} * beta);
  }
  return b.softmax(beta == 1 ? x : b.mul(b.dequantize(x), b.scalar(beta)), op.result());
}

// Whether the builder wants TFLite's exact 8-bit kernel, and the output is quantized as that kernel demands.
bool needs_fixed_point(const Builder& b, const Operator& op, float scale, int32_t unsigned_zero_point) {
  const Value x = op.input(0);
  const bool is_signed = x.dtype() == DType::kInt8;
  return b.is_exact() && (is_signed || x.dtype() == DType::kUint8) && x.element().is_quantized() &&
         !x.element().is_per_channel() && x.rank() > 0 &&
         op.declared_output().element == ElementType(x.dtype(), scale, unsigned_zero_point - (is_signed ? 128 : 0));
}

Value by_rows(Builder& b, Value x, const Result& result, Formula formula,
              void (*kernel)(std::span<int64_t> row, const ElementType& input)) {
  const auto each_row = [kernel, bounds = result.bounds](Tensors in, Tensors out) {
    Ints values = read_steps(in[0]);
    const size_t length = in[0].shape().back();
    for (size_t first = 0; first < values.size(); first += length)
      kernel(std::span(values).subspan(first, length), in[0].type.element);
    write_steps(std::move(values), out[0], bounds);
  };
  return b.opaque_one({x}, {result.element.value_or(x.element()), x.shape()}, each_row, formula);
}

Value log_softmax(Builder& b, const Operator& op) {
  if (needs_fixed_point(b, op, 1.F / 16, 255)) {
    return by_rows(b, op.input(0), op.result(), Formula::kLogSoftmax,
                   [](std::span<int64_t> row, const ElementType& input) { fixed_log_softmax(row, input.scale()); });
  }
  const Value x = b.dequantize(op.input(0));
  const Value shifted = b.sub(x, b.reduce(ReduceOp::kMax, x, {-1}, true));
  const Value total = b.reduce(ReduceOp::kSum, b.unary(UnaryOp::kExp, shifted), {-1}, true);
  return b.sub(shifted, b.unary(UnaryOp::kLog, total), op.result());
}

Value l2_normalization(Builder& b, const Operator& op) {
  const Result result = op.result(op.options<fb::L2NormOptions>().fused_activation_function());
  if (needs_fixed_point(b, op, 1.F / 128, 128)) {
    return by_rows(b, op.input(0), result, Formula::kL2Normalization,
                   [](std::span<int64_t> row, const ElementType& input) {
                     fixed_l2_normalization(row, input.dtype() == DType::kInt8);
                   });
  }
  const Value x = b.dequantize(op.input(0));
  const Value energy = b.reduce(ReduceOp::kSum, b.unary(UnaryOp::kSquare, x), {-1}, true);
  const Value norm = b.clamp(b.unary(UnaryOp::kSqrt, energy), {.min = 1e-6F});
  return b.div(x, norm, result);
}

Value local_response_normalization(Builder& b, const Operator& op) {
  const auto& options = op.options<fb::LocalResponseNormalizationOptions>();
  const Value x = op.input(0);
  if (x.count() == 0) return x;
  const int64_t radius = std::min<int64_t>(options.radius(), x.dim(-1));
  // The channels become an image's rows, so that a pool can slide along them.
  const Value rows = b.swap_last_axes(b.reshape(b.unary(UnaryOp::kSquare, x), {1, 1, -1, x.dim(-1)}));
  const Value means =
      b.pool2d(b.pad(rows, {{0, 0, radius, 0}, {0, 0, radius, 0}}), {PoolOp::kAverage, {{}, {2 * radius + 1}}});
  const Value sums = b.mul(b.reshape(b.swap_last_axes(means), x.shape()),
                           b.scalar(options.alpha() * static_cast<double>(2 * radius + 1)));
  return b.mul(x, b.binary(BinaryOp::kPow, b.add(sums, b.scalar(options.bias())), b.scalar(-options.beta())));
}

constexpr auto kOperators = std::to_array<Lowering>({
    {Code::L2_NORMALIZATION, l2_normalization},
    {Code::LOCAL_RESPONSE_NORMALIZATION, local_response_normalization},
    {Code::LOG_SOFTMAX, log_softmax},
    {Code::SOFTMAX, softmax},
});

}  // namespace

Family normalization_operators() { return kOperators; }

}  // namespace tensorlane::tflite
