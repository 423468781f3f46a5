#include "backends/cpu/kernel.h"

#include <algorithm>

#include "backends/cpu/layers/matrices.h"
#include "backends/cpu/layers/weights.h"
#include "backends/cpu/xnnpack.h"
#include "backends/reference/reference.h"
#include "base/budget.h"
#include "graph/builder.h"
#include "graph/work.h"

namespace tensorlane::cpu {
namespace {

bool has_8_bit_kernel(const Node& node) {
  const Value y = node.output();
  if (node.as<Unary>() != nullptr) return is_8_bit(node.inputs[0].element()) && is_8_bit(y.element());
  if (!is_all(node, y.dtype()) || !is_8_bit(y.element())) return false;
  if (const auto* binary = node.as<Binary>()) return cpu::has_8_bit_kernel(*binary, node);
  if (const auto* pool = node.as<Pool2d>()) return pool->op == PoolOp::kMax;
  const auto* reduce = node.as<Reduce>();
  return node.as<Resize>() != nullptr ||
         (reduce != nullptr && (reduce->op == ReduceOp::kSum || reduce->op == ReduceOp::kMean));
}

}  // namespace

Kernel tensor_kernel(const Node& node, decltype(Opaque::kernel) compute) {
  const auto placeholders = [](const Values& values) {
    std::vector<Tensor> tensors;
    for (const Value value : values)
      tensors.push_back({value.type(), Bytes::borrowed(nullptr, value.type().byte_size())});
    return tensors;
  };
  const auto bind = [](std::vector<Tensor>& tensors, std::span<std::byte* const> data) {
    for (size_t i = 0; i < tensors.size(); ++i) tensors[i].bytes = Bytes::borrowed(data[i], tensors[i].bytes.size());
  };
  return {[compute = std::move(compute), bind, inputs = placeholders(node.inputs),
           outputs = placeholders(node.outputs)](const Buffers& buffers) mutable {
    bind(inputs, buffers.inputs);
    bind(outputs, buffers.outputs);
    compute(inputs, outputs);
  }};
}

bool is_all(const Node& node, DType dtype) {
  const auto matches = [&](Value value) { return value.dtype() == dtype; };
  return std::ranges::all_of(node.inputs, matches) && std::ranges::all_of(node.outputs, matches);
}

bool is_taken_whole(const Node& node) {
  const auto is_floats = [](Value x) { return x.dtype() == DType::kFloat32 && x.count() > 0; };
  if (const auto* norm = node.as<Normalization>()) {
    const bool has_rows = !norm->axes.empty() && norm->axes.front() + norm->axes.size() == node.output().rank();
    return has_rows && std::ranges::all_of(node.inputs, is_floats);
  }
  return node.as<Attention>() != nullptr && is_floats(node.output()) &&
         std::ranges::all_of(std::span(node.inputs).first(3), is_floats);
}

bool is_faster_in_float(const Node& node) {
  const auto* resize = node.as<Resize>();
  const bool computes = has_weights(node.op) || node.as<Unary>() != nullptr || node.as<Binary>() != nullptr ||
                        node.as<Pool2d>() != nullptr || node.as<Softmax>() != nullptr || node.as<Reduce>() != nullptr ||
                        (resize != nullptr && resize->linear);
  const auto is_narrow_or_float32 = [](Value value) {
    return value.element().is_real() && value.dtype() != DType::kFloat64;
  };
  if (!computes || !is_narrow_or_float32(node.inputs[0]) || !is_narrow_or_float32(node.output())) return false;
  if (is_all(node, DType::kFloat32) || reference::is_approximated(node.op, node.inputs[0].type(), node.output().type()))
    return false;
  if (has_weights(node.op)) return weight_format(node) == WeightFormat::kNone && !is_byte_product(node);
  return !has_8_bit_kernel(node);
}

Kernel choose_kernel(const Node& node, Xnnpack& xnn) {
  if (std::ranges::none_of(node.inputs, [](Value input) { return input.count() == 0; })) {
    MaybeKernel fast = std::visit([&](const auto& kind) { return make_kernel(kind, node, xnn); }, node.op);
    if (fast) return *std::move(fast);
  }
  // The reference kernels of these two copy whole runs, which is as fast as it gets.
  const bool copies = node.as<Gather>() != nullptr || node.as<UpdateSlice>() != nullptr;
  const auto* opaque = node.as<Opaque>();
  const bool is_plain = !copies && (opaque == nullptr || !opaque->is_vectorized);
  xnn.counts().plain_kernels += is_plain ? 1 : 0;
  // Only nodes with windows are charged here. The others do little more than read elements, which is charged already.
  const bool has_windows = has_weights(node.op) || node.as<Pool2d>() != nullptr;
  const double work = has_windows ? plain_work_of(node.op, node.inputs, node.output().type()) : 0;
  Kernel kernel = tensor_kernel(node, [&node, work](Tensors in, Tensors out) {
    charge_work(work);
    reference::evaluate(node.op, node.bounds, in, out);
  });
  if (is_plain) kernel.kind = "plain";
  return kernel;
}

}  // namespace tensorlane::cpu
