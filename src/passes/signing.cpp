#include "passes/signing.h"

#include <algorithm>

#include "passes/rewrite.h"

namespace tensorlane {
namespace {

bool is_unsigned(Value x) {
  return x.dtype() == DType::kUint8 && x.element().is_quantized() && !x.element().is_per_channel();
}

// Gives the type in which an int8 means what a uint8 does that is 128 more.
ElementType signed_form(const ElementType& element) {
  if (!element.is_quantized()) return DType::kInt8;
  return {DType::kInt8, {{element.scale()}, {element.zero_point() - 128}, 0, element.ties_to_even()}};
}

bool has_mixed_operands(const Node& node) {
  return has_weights(node.op) && is_unsigned(node.inputs[0]) && node.inputs[0].element().ties_to_even() &&
         node.inputs[1].dtype() == DType::kInt8;
}

// A Rewriter. It still makes every uint8 too, and the builder drops those that nobody reads.
class Signer {
 public:
  explicit Signer(const Graph& graph) : twins_(graph.values.size()) {}

  Values operator()(Builder& b, const Node& node, const Values& inputs) {
    const Value y = node.output();
    const auto has_twin = [&](Value x) { return static_cast<bool>(twins_[x.id()]); };
    const bool reshapes = node.as<Reshape>() != nullptr;
    // These nodes may also move plain bytes, which lie between the quantized operators of a file.
    const bool moves =
        reshapes || node.as<Transpose>() != nullptr || node.as<Slice>() != nullptr || node.as<Concat>() != nullptr;
    if (moves && y.dtype() == DType::kUint8 && !y.element().is_per_channel() &&
        std::ranges::all_of(node.inputs, has_twin)) {
      Values operands;
      for (const Value x : node.inputs) operands.push_back(twins_[x.id()]);
      const Value twin = twins_[y.id()] = b.emit(node.op, operands, {{signed_form(y.element()), y.shape()}})[0];
      const ElementType unit(DType::kUint8, 1, 0);
      return {b.reinterpret(b.convert(b.reinterpret(twin, signed_form(unit)), unit), y.element())};
    }
    if (reshapes || node.as<Opaque>() != nullptr || node.as<Scan>() != nullptr) return copy_node(b, node, inputs);
    Values operands = inputs;
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (!is_unsigned(inputs[i]) || (i > 0 && has_weights(node.op))) continue;
      const Value twin = twins_[node.inputs[i].id()];
      operands[i] = twin ? twin : b.convert(inputs[i], signed_form(inputs[i].element()));
    }
    if (!is_unsigned(y)) return copy_node(b, node, operands);
    twins_[y.id()] = b.emit(node.op, operands, {{signed_form(y.element()), y.shape()}}, node.bounds)[0];
    return {b.convert(twins_[y.id()], y.element())};
  }

 private:
  // By the id of a uint8 in the old graph, this is the same tensor less 128.
  Values twins_;
};

}  // namespace

void sign_activations(Graph& graph, Evaluator evaluator) {
  if (std::ranges::any_of(graph.nodes, has_mixed_operands)) graph = rewrite(graph, evaluator, Signer(graph));
}

}  // namespace tensorlane
