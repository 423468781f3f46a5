#include <algorithm>
#include <cmath>

#include "backends/cpu/elementwise.h"
#include "backends/cpu/simd/rows.h"
#include "backends/cpu/xnnpack.h"
#include "base/limits.h"
#include "graph/shape_rules.h"
#include "numerics/order.h"

namespace tensorlane::cpu {
namespace {

Kernel extremes(const Reduce& reduce, const Node& node) {
  const Shape& shape = node.inputs[0].shape();
  const Ints targets = broadcast_strides(reduce_shape(shape, reduce.axes, true), shape);
  const reference::LoopNest nest(shape, {{targets, sizeof(float)}, {strides_of(shape), sizeof(float)}});
  return {[nest, largest = reduce.op == ReduceOp::kMax, count = node.output().count()](const Buffers& b) {
    std::fill_n(b.out<float>(), count, largest ? -INFINITY : INFINITY);
    for (size_t plane = 0; plane < nest.planes(); ++plane) {
      const reference::Offsets start = nest.start_of(plane);
      simd::extreme_mapper(largest)({{b.outputs[0] + start[0], b.inputs[0] + start[1]}, nest.rows, nest.columns, {}});
    }
  }};
}

// XNNPACK keeps each sum in 32 bits, and then scales it by a float32. An infinite factor would turn a sum of 0 into a
// NaN.
bool suits_integer_sums(Value x, Value y) {
  return x.count() / y.count() < 1 << 23 && y.count() <= kMaxTensorBytes / 4 &&
         std::isfinite(x.element().scale() / y.element().scale());
}

}  // namespace

MaybeKernel make_kernel(const ArgExtreme& extreme, const Node& node, Xnnpack& /*xnn*/) {
  const DType dtype = node.inputs[0].dtype();
  const AxisSplit split(node.inputs[0].shape(), extreme.axis);
  const size_t words = size_of(node.output().dtype()) / sizeof(int32_t);
  if (split.inner > 1 || words == 0 || (dtype != DType::kFloat32 && dtype != DType::kInt8 && dtype != DType::kUint8))
    return std::nullopt;
  return Kernel{[=](const Buffers& b) {
    // The upper halves of int64 indices stay 0.
    std::fill_n(b.out<int32_t>(), split.outer * words, 0);
    simd::find_extremes(b.inputs[0], split.outer, split.size, dtype, extreme.largest, b.out<int32_t>(), words);
  }};
}

MaybeKernel make_kernel(const TopK& top, const Node& node, Xnnpack& /*xnn*/) {
  if (node.inputs[0].dtype() != DType::kFloat32) return std::nullopt;
  const size_t length = node.inputs[0].dim(-1);
  const size_t count = node.output().dim(-1);
  const auto run = [=, rows = node.output().count() / count](const Buffers& b) {
    auto* const leaders = reinterpret_cast<int32_t*>(b.workspace);
    auto* to = b.out<int32_t>();
    for (const auto* row = b.in<float>(); row != b.in<float>() + rows * length; row += length) {
      Ints keys(simd::find_leaders(row, length, count, top.largest, leaders));
      for (size_t i = 0; i < keys.size(); ++i) keys[i] = order_key(top.largest ? row[leaders[i]] : -row[leaders[i]]);
      for (const int64_t i : descending_order(keys, count)) *to++ = leaders[i];
    }
  };
  return Kernel{run, length * sizeof(int32_t)};
}

MaybeKernel make_kernel(const Softmax& softmax, const Node& node, Xnnpack& xnn) {
  if (!is_all(node, DType::kFloat32)) return std::nullopt;
  const size_t length = node.output().dim(-1);
  const size_t rows = node.output().count() / length;
  const auto compute = [length, denormals = softmax.denormals](const Buffers& b, size_t first, size_t count) {
    simd::softmax_rows(b.in<float>() + first * length, b.out<float>() + first * length, count, length, length,
                       denormals);
  };
  return with_bounds(row_kernel(compute, rows, length, xnn.threads()), node, xnn);
}

MaybeKernel make_kernel(const Normalization& norm, const Node& node, Xnnpack& xnn) {
  const Value y = node.output();
  const size_t length = count_between(y.shape(), norm.axes.front(), y.rank());
  const auto compute = [length, &norm](const Buffers& b, size_t first, size_t count) {
    simd::normalize_rows(
        b.in<float>() + first * length, b.out<float>() + first * length, count,
        {length, norm.op == NormOp::kLayer, static_cast<float>(norm.epsilon), norm.has_scale ? b.in<float>(1) : nullptr,
         norm.has_bias ? b.in<float>(b.inputs.size() - 1) : nullptr});
  };
  Kernel kernel = row_kernel(compute, y.count() / length, length, xnn.threads());
  kernel.kind = "norm";
  return kernel;
}

MaybeKernel make_kernel(const Reduce& reduce, const Node& node, Xnnpack& xnn) {
  const Value x = node.inputs[0];
  const xnn_datatype datatype = datatype_of(x.element());
  if ((reduce.op == ReduceOp::kMax || reduce.op == ReduceOp::kMin) && is_all(node, DType::kFloat32))
    return with_bounds(extremes(reduce, node), node, xnn);
  if (reduce.op != ReduceOp::kSum && reduce.op != ReduceOp::kMean) return std::nullopt;
  if (datatype == xnn_datatype_invalid || !is_all(node, x.dtype())) return std::nullopt;
  const bool needs_workspace = x.element().is_quantized();
  if (needs_workspace && !suits_integer_sums(x, node.output())) return std::nullopt;
  MaybeKernel kernel = xnn.kernel({
      [&](xnn_operator_t* op) {
        const xnn_quantization_params input = quantization_of(x);
        const xnn_quantization_params output = quantization_of(node.output());
        return xnn_create_reduce_nd(reduce.op == ReduceOp::kSum ? xnn_reduce_sum : xnn_reduce_mean, datatype, &input,
                                    &output, 0, op);
      },
      [axes = reduce.axes, shape = sizes_of(x.shape()), pool = xnn.pool()](xnn_operator_t op, size_t* workspace) {
        return xnn_reshape_reduce_nd(op, axes.size(), axes.data(), shape.size(), shape.data(), workspace,
                                     Xnnpack::ignored_alignment(), pool);
      },
      [=](xnn_operator_t op, const Buffers& b) {
        return xnn_setup_reduce_nd(op, needs_workspace ? b.workspace : nullptr, b.in(), b.out());
      },
  });
  return with_bounds(std::move(kernel), node, xnn);
}

}  // namespace tensorlane::cpu
