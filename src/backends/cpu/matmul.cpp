#include "backends/cpu/capacity.h"
#include "backends/cpu/simd/tiles.h"
#include "backends/cpu/weights.h"
#include "backends/cpu/xnnpack.h"

namespace tensorlane::cpu {
namespace {

template <class T, class ReshapeFunction, class SetupFunction>
XnnSteps row_steps(size_t rows, pthreadpool_t pool, ReshapeFunction reshape, SetupFunction setup) {
  return {{},
          [=](xnn_operator_t op, size_t* /*workspace*/) { return reshape(op, rows, pool); },
          [=](xnn_operator_t op, const Buffers& b) { return setup(op, b.in<T>(), b.out<T>()); }};
}

MaybeKernel with_packed_weights(const MatMul& matmul, const Node& node, Xnnpack& xnn, WeightFormat format) {
  const int64_t k = node.inputs[0].dim(-1);
  const int64_t n = node.output().dim(-1);
  const size_t rows = node.inputs[0].count() / k;
  // XNNPACK's own order is [outputs, inputs].
  const uint32_t flags = matmul.transpose_b ? 0 : XNN_FLAG_TRANSPOSE_WEIGHTS;
  XnnSteps steps =
      format == WeightFormat::kFloat
          ? row_steps<float>(rows, xnn.pool(), xnn_reshape_fully_connected_nc_f32, xnn_setup_fully_connected_nc_f32)
      : format == WeightFormat::kInt8
          ? row_steps<int8_t>(rows, xnn.pool(), xnn_reshape_fully_connected_nc_qs8_qc8w,
                              xnn_setup_fully_connected_nc_qs8_qc8w)
          : row_steps<uint8_t>(rows, xnn.pool(), xnn_reshape_fully_connected_nc_qu8, xnn_setup_fully_connected_nc_qu8);
  steps.create = [&](xnn_operator_t* op) {
    const auto create = [&](auto function, auto... typed) {
      return function(k, n, k, n, typed..., flags, nullptr, nullptr, op);
    };
    const XnnWeights p(node);
    if (format == WeightFormat::kFloat) {
      return create(xnn_create_fully_connected_nc_f32, p.filter<float>(), p.bias<float>(), kUnbounded.min,
                    kUnbounded.max);
    }
    if (format == WeightFormat::kInt8) {
      return create(xnn_create_fully_connected_nc_qs8_qc8w, p.x.zero_point(), p.x.scale(), p.scales.data(),
                    p.filter<int8_t>(), p.bias<int32_t>(), p.y.zero_point(), p.y.scale(), p.range.min, p.range.max);
    }
    return create(xnn_create_fully_connected_nc_qu8, p.x.zero_point(), p.x.scale(), p.w.zero_point(), p.w.scale(),
                  p.filter<uint8_t>(), p.bias<int32_t>(), p.y.zero_point(), p.y.scale(), p.range.min, p.range.max);
  };
  MaybeKernel kernel = xnn.kernel(std::move(steps), packing_key(node, {flags}));
  return format == WeightFormat::kFloat ? with_bounds(std::move(kernel), node, xnn) : kernel;
}

// The workspace holds each row's scale and zero point, and then the rows as int8.
MaybeKernel with_dynamic_range(const MatMul& matmul, const Node& node, Xnnpack& xnn) {
  const size_t k = node.inputs[0].dim(-1);
  const size_t n = node.output().dim(-1);
  const size_t rows = node.inputs[0].count() / k;
  const uint32_t flags = matmul.transpose_b ? 0 : XNN_FLAG_TRANSPOSE_WEIGHTS;
  const size_t headers = rows + XNN_EXTRA_QUANTIZATION_PARAMS;
  if (!can_allocate(static_cast<double>(headers) * static_cast<double>(sizeof(xnn_quantization_params) + k)))
    return std::nullopt;
  XnnSteps steps{[&](xnn_operator_t* op) {
                   const XnnWeights p(node);
                   return xnn_create_fully_connected_nc_qd8_f32_qc8w(k, n, k, n, p.scales.data(), p.filter<int8_t>(),
                                                                     p.bias<float>(), node.bounds.min, node.bounds.max,
                                                                     flags, nullptr, nullptr, op);
                 },
                 [=, pool = xnn.pool()](xnn_operator_t op, size_t* workspace) {
                   *workspace = headers * sizeof(xnn_quantization_params) + rows * k;
                   return xnn_reshape_fully_connected_nc_qd8_f32_qc8w(op, rows, pool);
                 },
                 [=, mode = matmul.dynamic_range](xnn_operator_t op, const Buffers& b) {
                   auto* header = reinterpret_cast<xnn_quantization_params*>(b.workspace);
                   auto* stored = reinterpret_cast<int8_t*>(header + headers);
                   for (size_t row = 0; row < rows; ++row) {
                     const std::span floats(b.in<float>() + row * k, k);
                     const auto [zero_point, scale, inverse] =
                         mode == DynamicRange::kCentered
                             ? RowQuantization{simd::store_centered(floats.data(), k, stored + row * k), 1, 1}
                             : quantize_row(floats, mode, stored + row * k);
                     header[row] = {zero_point, scale};
                   }
                   // XNNPACK's last tile may reach past the last row, and then computes that row again.
                   std::fill(header + rows, header + headers, header[rows - 1]);
                   return xnn_setup_fully_connected_nc_qd8_f32_qc8w(op, stored, b.out<float>(), header);
                 }};
  return xnn.kernel(std::move(steps), packing_key(node, {flags}));
}

MaybeKernel batched(const MatMul& matmul, const Node& node, Xnnpack& xnn) {
  const Value y = node.output();
  if (y.rank() > XNN_MAX_TENSOR_DIMS) return std::nullopt;
  const size_t batch_rank = std::max<size_t>(y.rank() - 2, 1);
  const auto batch_of = [&](Value value) {
    std::vector<size_t> sizes(value.shape().begin(), value.shape().end() - 2);
    sizes.insert(sizes.begin(), batch_rank - sizes.size(), 1);
    return sizes;
  };
  return xnn.kernel({
      [&](xnn_operator_t* op) {
        return xnn_create_batch_matrix_multiply_nc_f32(matmul.transpose_b ? XNN_FLAG_TRANSPOSE_B : 0, op);
      },
      [left = batch_of(node.inputs[0]), right = batch_of(node.inputs[1]), m = y.dim(-2), k = node.inputs[0].dim(-1),
       n = y.dim(-1), pool = xnn.pool()](xnn_operator_t op, size_t* workspace) {
        return xnn_reshape_batch_matrix_multiply_nc_f32(op, left.size(), left.data(), right.data(), m, k, n, workspace,
                                                        Xnnpack::ignored_alignment(), pool);
      },
      [](xnn_operator_t op, const Buffers& b) {
        return xnn_setup_batch_matrix_multiply_nc_f32(op, b.workspace, b.in<float>(0), b.in<float>(1), b.out<float>());
      },
  });
}

}  // namespace

MaybeKernel make_kernel(const MatMul& matmul, const Node& node, Xnnpack& xnn) {
  // Weights that are not constant are packed too, into the workspace.
  const Value weights = node.inputs[1];
  const int64_t k = node.inputs[0].dim(-1);
  const int64_t n = node.output().dim(-1);
  if (!can_pack(weights.count() / (k * n), n, 1, k, weights.dtype())) return std::nullopt;
  if (const WeightFormat format = weight_format(node); format != WeightFormat::kNone) {
    return format == WeightFormat::kDynamic ? with_dynamic_range(matmul, node, xnn)
                                            : with_packed_weights(matmul, node, xnn, format);
  }
  if (!is_all(node, DType::kFloat32) || node.bias()) return std::nullopt;
  return with_bounds(batched(matmul, node, xnn), node, xnn);
}

}  // namespace tensorlane::cpu
