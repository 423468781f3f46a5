// Kernels that map each element by itself.
#include <algorithm>
#include <cmath>
#include <limits>

#include "backends/cpu/elementwise.h"
#include "backends/cpu/xnnpack.h"
#include "backends/reference/reference.h"
#include "base/float16.h"

namespace tensorlane::cpu {
namespace {

// cmake/xnnpack/CMakeLists.txt leaves the kernels that this is never asked for out of the build.
MaybeKernel xnn_unary(xnn_unary_operator kind, xnn_unary_params params, Value x, Value y, Xnnpack& xnn) {
  const xnn_datatype from = datatype_of(x.element());
  const xnn_datatype to = datatype_of(y.element());
  if (from == xnn_datatype_invalid || to == xnn_datatype_invalid) return std::nullopt;
  MaybeKernel kernel = xnn.kernel({
      [&](xnn_operator_t* op) {
        const xnn_quantization_params input = quantization_of(x);
        const xnn_quantization_params output = quantization_of(y);
        return xnn_create_unary_elementwise_nc(kind, from, to, &params, &input, &output, 0, op);
      },
      [count = x.count(), pool = xnn.pool()](xnn_operator_t op, size_t* /*workspace*/) {
        return xnn_reshape_unary_elementwise_nc(op, 1, count, count, count, pool);
      },
      [](xnn_operator_t op, const Buffers& b) { return xnn_setup_unary_elementwise_nc(op, b.in(), b.out()); },
  });
  if (kernel) kernel->works_in_place = true;
  return kernel;
}

MaybeKernel clamp(Value x, Bounds bounds, Xnnpack& xnn) {
  // XNNPACK's clamp would turn a NaN into a number.
  if (x.dtype() == DType::kFloat32) {
    const Unary unary{UnaryOp::kClamp};
    return mapping_kernel(simd::mapper_for(unary), {unary, {x}, {x}, bounds, {}}, xnn.threads());
  }
  return xnn_unary(xnn_unary_clamp, {.clamp = {bounds.min, bounds.max}}, x, x, xnn);
}

// Makes a kernel of a plain loop, which the compiler vectorizes where it can.
template <class From, class To, class Function>
Kernel map(const Node& node, const Function& function) {
  return {.run = [function, count = node.output().count()](
                     const Buffers& b) { std::transform(b.in<From>(), b.in<From>() + count, b.out<To>(), function); },
          .works_in_place = true};
}

// An 8-bit input has only 256 values, so the reference kernel computes them all once.
Kernel table_lookup(const Op& op, Bounds bounds, const Node& node) {
  const Tensor every = Tensor::of_integers({node.inputs[0].element(), {256}}, iota(256));
  const Tensor table = Tensor::uninitialized({node.output().element(), {256}});
  reference::evaluate(op, bounds, {&every, 1}, {&table, 1});
  return map<uint8_t, uint8_t>(
      node, [owner = table.bytes, entries = table.bytes.as<uint8_t>().data()](uint8_t x) { return entries[x]; });
}

template <class From>
Kernel to_floats(const Node& node) {
  return map<From, float>(node, [](From x) { return static_cast<float>(x); });
}

MaybeKernel cast_to_float(const Node& node) {
  switch (node.inputs[0].dtype()) {
    case DType::kBool:
    case DType::kUint8: return to_floats<uint8_t>(node);
    case DType::kInt8: return to_floats<int8_t>(node);
    case DType::kInt16: return to_floats<int16_t>(node);
    case DType::kInt32: return to_floats<int32_t>(node);
    case DType::kInt64: return to_floats<int64_t>(node);
    case DType::kFloat16: return map<Float16, float>(node, [](Float16 x) { return x.widen(); });
    default: return std::nullopt;
  }
}

// This divides by the scale. XNNPACK multiplies by its inverse, and so misses some ties.
template <class To>
Kernel quantize(const Node& node) {
  const ElementType& to = node.output().element();
  return map<float, To>(node, [scale = to.scale(), zero = static_cast<float>(to.zero_point())](float x) {
    constexpr float kMin = std::numeric_limits<To>::min();
    constexpr float kMax = std::numeric_limits<To>::max();
    const float stored = std::nearbyint(x / scale) + zero;
    return static_cast<To>(std::min(stored > kMin ? stored : kMin, kMax));
  });
}

// Gives our own kernel for the conversions to and from float32 that XNNPACK lacks or rounds differently.
MaybeKernel own_conversion(const Node& node) {
  const ElementType& from = node.inputs[0].element();
  const ElementType& to = node.output().element();
  if ((from.dtype() == DType::kInt16 || from.dtype() == DType::kUint16) && to.dtype() == DType::kFloat32) {
    const int flip = from.dtype() == DType::kInt16 ? 0x8000 : 0;
    return map<uint16_t, float>(node, [flip, scale = from.scale(), zero = from.zero_point() + flip](uint16_t q) {
      return static_cast<float>((q ^ flip) - zero) * scale;
    });
  }
  if (from.dtype() != DType::kFloat32) return std::nullopt;
  if (to.dtype() == DType::kFloat16) return map<float, uint16_t>(node, [](float x) { return Float16::narrow(x).bits; });
  if (to.dtype() == DType::kInt16 && to.is_quantized()) return quantize<int16_t>(node);
  if (to.dtype() == DType::kUint16 && to.ties_to_even()) return quantize<uint16_t>(node);
  if (to == DType::kInt32)
    return map<float, int32_t>(node, [](float x) { return __builtin_wasm_trunc_saturate_s_i32_f32(x); });
  if (to == DType::kUint8)
    return map<float, uint8_t>(node, [](float x) { return static_cast<uint8_t>(x > 0 ? std::min(x, 255.F) : 0); });
  if (!to.ties_to_even() || !is_8_bit(to)) return std::nullopt;
  return to.dtype() == DType::kInt8 ? quantize<int8_t>(node) : quantize<uint8_t>(node);
}

}  // namespace

MaybeKernel make_kernel(const Unary& unary, const Node& node, Xnnpack& xnn) {
  const Value x = node.inputs[0];
  if (unary.op == UnaryOp::kClamp && x.type() == node.output().type()) return clamp(x, node.bounds, xnn);
  if (is_8_bit(x.element()) && is_8_bit(node.output().element())) return table_lookup(unary, node.bounds, node);
  if (!is_all(node, DType::kFloat32)) return std::nullopt;
  if (const simd::Mapper mapper = simd::mapper_for(unary)) return mapping_kernel(mapper, node, xnn.threads());
  return std::nullopt;
}

MaybeKernel make_kernel(const Convert& convert, const Node& node, Xnnpack& xnn) {
  const Value x = node.inputs[0];
  const Value y = node.output();
  if (x.element().is_per_channel() || y.element().is_per_channel()) return std::nullopt;
  if (is_8_bit(x.element()) && is_8_bit(y.element())) return table_lookup(convert, {}, node);
  if (y.dtype() == DType::kFloat32 && !x.element().is_quantized()) return cast_to_float(node);
  if (MaybeKernel kernel = own_conversion(node)) return kernel;
  // XNNPACK multiplies by the inverse of the scale, which can be infinite if the scale is subnormal.
  if (!std::isnormal(y.element().scale())) return std::nullopt;
  return xnn_unary(xnn_unary_convert, {}, x, y, xnn);
}

MaybeKernel with_bounds(MaybeKernel kernel, const Node& node, Xnnpack& xnn) {
  if (!kernel || !are_binding(node.bounds, node.output().element())) return kernel;
  MaybeKernel bound = clamp(node.output(), node.bounds, xnn);
  if (!bound) return std::nullopt;
  kernel->run = [first = std::move(kernel->run), second = std::move(bound->run)](const Buffers& buffers) {
    first(buffers);
    second({buffers.outputs, buffers.outputs, nullptr});
  };
  return kernel;
}

}  // namespace tensorlane::cpu
