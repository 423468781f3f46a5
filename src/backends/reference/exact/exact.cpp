#include "backends/reference/exact/exact.h"

#include <algorithm>

#include "backends/reference/reference.h"

namespace tensorlane::reference {
namespace {

// A type that rounds ties to even is WebNN's, whose quantized arithmetic is on real numbers.
bool is_tflite_integer(const Tensor& tensor) {
  const ElementType& element = tensor.type.element;
  return element.is_quantized() && !element.is_per_channel() && !element.ties_to_even() && tensor.count() > 0;
}

Steps emulate_node(const Op& op, const KernelCall& call) {
  if (call.inputs.empty() || !std::ranges::all_of(call.inputs, is_tflite_integer)) return {};
  if (!is_tflite_integer(call.output()) && call.output().dtype() != DType::kBool) return {};
  // Only a conversion takes 32-bit integers. For the other nodes, a limit of 16 bits keeps every product within 64
  // bits.
  const size_t widest = std::holds_alternative<Convert>(op) ? 4 : 2;
  if (std::ranges::any_of(call.inputs, [&](const Tensor& x) { return size_of(x.dtype()) > widest; })) return {};
  if (size_of(call.output().dtype()) > widest || is_approximated(op, call.input().type, call.output().type)) return {};
  return std::visit(
      [&](const auto& kind) -> Steps {
        if constexpr (requires { emulate(kind, call); }) return emulate(kind, call);
        return {};
      },
      op);
}

}  // namespace

void evaluate_exactly(const Op& op, Bounds bounds, Tensors inputs, Tensors outputs) {
  Steps steps = emulate_node(op, {inputs, outputs, bounds});
  if (!steps) return evaluate(op, bounds, inputs, outputs);
  write_steps(*std::move(steps), outputs[0], bounds);
}

}  // namespace tensorlane::reference
