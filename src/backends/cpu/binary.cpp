// Kernels that combine elements of several inputs.
#include "backends/cpu/elementwise.h"
#include "backends/cpu/xnnpack.h"

namespace tensorlane::cpu {
namespace {

// XNNPACK computes these on 8-bit tensors. Floats have kernels of our own.
xnn_binary_operator operator_of(BinaryOp op) {
  switch (op) {
    case BinaryOp::kAdd: return xnn_binary_add;
    case BinaryOp::kMul: return xnn_binary_multiply;
    case BinaryOp::kSub: return xnn_binary_subtract;
    default: return xnn_binary_invalid;
  }
}

// XNNPACK only asserts these limits, so outside them it would answer wrongly.
bool scales_fit(BinaryOp op, const Node& node) {
  const float a = node.inputs[0].element().scale();
  const float b = node.inputs[1].element().scale();
  const float y = node.output().element().scale();
  const auto within = [](float ratio, float least) { return ratio >= least && ratio < 0x1p8F; };
  return op == BinaryOp::kMul ? within(a * b / y, 0x1p-16F) : within(a / y, 0x1p-10F) && within(b / y, 0x1p-10F);
}

}  // namespace

bool has_8_bit_kernel(const Binary& binary, const Node& node) {
  return operator_of(binary.op) != xnn_binary_invalid && scales_fit(binary.op, node);
}

MaybeKernel make_kernel(const Select& /*select*/, const Node& node, Xnnpack& xnn) {
  const size_t size = size_of(node.output().dtype());
  if (size != 1 && size != 4) return std::nullopt;
  return mapping_kernel(size == 1 ? simd::select_bytes : simd::select, node, xnn.threads());
}

MaybeKernel make_kernel(const Binary& binary, const Node& node, Xnnpack& xnn) {
  const Value y = node.output();
  const bool floats = node.inputs[0].dtype() == DType::kFloat32 && node.inputs[1].dtype() == DType::kFloat32 &&
                      (y.dtype() == DType::kFloat32 || y.dtype() == DType::kBool);
  if (const simd::Mapper mapper = simd::mapper_for(binary.op); mapper != nullptr && floats)
    return mapping_kernel(mapper, node, xnn.threads());
  if (const simd::Mapper mapper = simd::byte_mapper_for(binary.op);
      mapper != nullptr && is_all(node, DType::kBool) && node.bounds.is_open())
    return mapping_kernel(mapper, node, xnn.threads());
  const bool integers = node.inputs[0].element() == DType::kInt32 && node.inputs[1].element() == DType::kInt32 &&
                        (y.element() == DType::kInt32 || y.dtype() == DType::kBool);
  if (const simd::Mapper mapper = simd::integer_mapper_for(binary.op);
      mapper != nullptr && integers && node.bounds.is_open())
    return mapping_kernel(mapper, node, xnn.threads());
  const xnn_binary_operator kind = operator_of(binary.op);
  const xnn_datatype datatype = datatype_of(y.element());
  if (kind == xnn_binary_invalid || datatype == xnn_datatype_invalid || !is_all(node, y.dtype())) return std::nullopt;
  if (y.rank() > XNN_MAX_TENSOR_DIMS || !scales_fit(binary.op, node)) return std::nullopt;
  MaybeKernel kernel = xnn.kernel({
      [&](xnn_operator_t* op) {
        const xnn_quantization_params a = quantization_of(node.inputs[0]);
        const xnn_quantization_params b = quantization_of(node.inputs[1]);
        const xnn_quantization_params result = quantization_of(y);
        return xnn_create_binary_elementwise_nd(kind, datatype, &a, &b, &result, 0, op);
      },
      [a = sizes_of(node.inputs[0].shape()), b = sizes_of(node.inputs[1].shape()), pool = xnn.pool()](
          xnn_operator_t op, size_t* /*workspace*/) {
        return xnn_reshape_binary_elementwise_nd(op, a.size(), a.data(), b.size(), b.data(), pool);
      },
      [](xnn_operator_t op, const Buffers& b) {
        return xnn_setup_binary_elementwise_nd(op, b.in(0), b.in(1), b.out());
      },
  });
  if (kernel) kernel->works_in_place = true;
  return with_bounds(std::move(kernel), node, xnn);
}

}  // namespace tensorlane::cpu
