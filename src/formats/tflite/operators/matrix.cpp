#include "formats/tflite/lowering.h"
#include "formats/tflite/operators/weights.h"
#include "formats/tflite/tensors.h"
#include "graph/size_conflict.h"
#include "ops/rows.h"

namespace tensorlane::tflite {
namespace {

// The weights lie in tiles of 4 rows by 16 columns, as int8 with the zero point 0.
Value unshuffle(Builder& b, Value weights) {
  const auto [units, depth] = weights.require_dtype(DType::kUint8).dims<2>();
  const Value tiles = b.reshape(b.reinterpret(weights, ElementType(DType::kInt8, weights.element().scale(), 0)),
                                {units / 4, depth / 16, 4, 16});
  return b.reshape(b.transpose(tiles, {0, 2, 1, 3}), {units, depth});
}

// A second output is scratch space for the kernel of shuffled weights.
Values fully_connected(Builder& b, const Operator& op) {
  const auto& options = op.options<fb::FullyConnectedOptions>();
  using Format = fb::FullyConnectedOptionsWeightsFormat;
  const bool shuffled = options.weights_format() == Format::SHUFFLED4x16INT8;
  if (!shuffled && options.weights_format() != Format::DEFAULT) {
    const auto own = static_cast<cb::FullyConnectedOptionsWeightsFormat>(options.weights_format());
    unsupported("weights of format ", op.file().is_circle() ? cb::EnumNameFullyConnectedOptionsWeightsFormat(own) : "",
                " (", static_cast<int>(own), ") are not supported");
  }
  if (length_of(options.quant_spec()) > 0) unsupported("the option quant_spec is not supported");
  const Value x = op.input(0);
  const Value weights = shuffled ? unshuffle(b, op.input(1)) : op.input(1);
  const auto [units, depth] = weights.dims<2>();
  Value rows = b.reshape(x, {-1, depth});
  if (blocks_of(op.file(), op.stored_input(1)) != nullptr) rows = round_rows(b, rows, DynamicRange::kAsymmetric);
  const Value bias = op.has_input(2) ? b.reshape(op.input(2), {-1}) : Value();
  Value y = project(b, rows, weights, bias, options.asymmetric_quantize_inputs(),
                    op.result(options.fused_activation_function()));
  if (options.keep_num_dims()) {
    if (x.dim(-1) != depth)
      sizes_conflict(x.dim(-1), depth, "cannot multiply ", x.shape(), " by the transpose of ", weights.shape());
    y = b.reshape(y, joined(axes_between(x.shape(), 0, x.rank() - 1), {units}));
  }
  return shuffled && op.output_count() == 2 ? Values{y, b.zeros(op.declared_output(1))} : Values{y};
}

Value batch_matmul(Builder& b, const Operator& op) {
  const auto& options = op.options<fb::BatchMatMulOptions>();
  const Value left = options.adj_x() ? b.swap_last_axes(op.input(0)) : op.input(0);
  const Value right = op.input(1);
  const MatMul matmul{options.adj_y(), dynamic_range(left, right, options.asymmetric_quantize_inputs())};
  if (op.declared_output().dtype() != DType::kInt32) return b.matmul(left, right, {}, matmul, op.result());
  // Such an output holds the sums themselves, whatever the scales are. Doubles keep them exact.
  const auto centered = [&](Value x) {
    const Value stored = b.convert(b.reinterpret(x, x.dtype()), DType::kFloat64);
    return b.sub(stored, b.scalar(x.element().zero_point(), DType::kFloat64));
  };
  return b.convert(b.matmul(centered(left), centered(right), {}, {options.adj_y()}), DType::kInt32);
}

constexpr auto kOperators = std::to_array<Lowering>({
    {Code::BATCH_MATMUL, batch_matmul},
    {Code::FULLY_CONNECTED, fully_connected},
});

}  // namespace

Family matrix_operators() { return kOperators; }

}  // namespace tensorlane::tflite
