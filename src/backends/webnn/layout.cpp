#include "backends/webnn/layout.h"

#include <algorithm>
#include <map>

#include "passes/rewrite.h"
#include "passes/transposition.h"

namespace tensorlane::webnn {
namespace {

Ints first_order() { return {0, 3, 1, 2}; }
Ints last_order() { return {0, 2, 3, 1}; }

// A Rewriter that is called for each node in order. It also keeps an NHWC copy of each result, which is dropped if
// nobody reads it.
class Relayout {
 public:
  explicit Relayout(Evaluator evaluator) : evaluator_(evaluator) {}

  Values operator()(Builder& b, const Node& node, const Values& inputs) {
    const bool is_weighted = node.as<Conv2d>() != nullptr || node.as<ConvTranspose2d>() != nullptr;
    const bool must = is_weighted || node.as<Pool2d>() != nullptr || node.as<Resize>() != nullptr;
    const size_t images = must || node.as<Gather>() != nullptr ? 1 : inputs.size();
    const bool follows = node.output().rank() == 4 && (node.as<Gather>() == nullptr || inputs[1].rank() == 1) &&
                         std::ranges::any_of(inputs, [&](Value x) { return natives_.contains(x.id()); });
    Op op = node.op;
    if (!must && !(follows && permute_axes(op, first_order()))) {
      const Values results = copy_node(b, node, inputs);
      if (node.as<Convert>() != nullptr) sources_[results[0].id()] = inputs[0];
      return results;
    }

    Values operands = inputs;
    for (Value& x : std::span(operands).first(images))
      x = natives_.contains(x.id()) ? natives_[x.id()] : transposed(b, x, first_order());
    if (is_weighted) {
      const auto* conv = node.as<Conv2d>();
      const bool starts_last = conv == nullptr || conv->layout == FilterLayout::kIhwo;
      operands[1] = transposed(b, inputs[1], starts_last ? Ints{3, 0, 1, 2} : first_order());
      // Chromium may move a transpose of its own across the dequantization, and then mistakes the axis of the scales.
      if (starts_last && has_channel_scales(inputs[1])) operands[1] = b.mul(operands[1], b.scalar(1));
    }
    const ElementType& element = node.output().element();
    const Value y = b.emit(op, operands, {{element, permuted(node.output().shape(), first_order())}}, node.bounds)[0];
    if (node.as<Convert>() != nullptr) sources_[y.id()] = operands[0];
    const Value last = transposed(b, y, last_order());
    natives_[last.id()] = y;
    return {last};
  }

 private:
  bool has_channel_scales(Value filter) const {
    const auto source = sources_.find(filter.id());
    return source != sources_.end() && source->second.element().is_per_channel();
  }

  // A transpose goes before a dequantization, so as not to separate that from the node which it is fused with.
  Value transposed(Builder& b, Value x, const Ints& order) {
    if (x.rank() == 0) return x;
    const auto source = sources_.find(x.id());
    if (source != sources_.end() && source->second.element().is_quantized())
      return b.convert(transposed(b, source->second, order), x.element());
    ElementType element = x.element();
    if (element.is_per_channel()) {
      Quantization quantization = *element.quantization();
      quantization.axis += 4 - x.rank();
      element = {x.dtype(), quantization};
    }
    x = b.reinterpret(x, {element, joined(Shape(4 - x.rank(), 1), x.shape())});
    if (!x.is_constant() || evaluator_ == nullptr) return b.transpose(x, order);
    Builder folder(evaluator_);
    return b.constant(folder.transpose(folder.constant(x.constant()), order).constant());
  }

  Evaluator evaluator_;
  // By the id of a value, these hold its NCHW form, and the value that it was converted from.
  std::map<size_t, Value> natives_;
  std::map<size_t, Value> sources_;
};

}  // namespace

Graph to_channels_first(const Graph& graph, Evaluator evaluator) {
  return rewrite(graph, nullptr, Relayout(evaluator));
}

}  // namespace tensorlane::webnn
