#include "passes/quantization_fusion.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

#include "passes/rewrite.h"

namespace tensorlane {
namespace {

bool is_bytes(Value x) { return x && size_of(x.dtype()) == 1 && !x.element().is_per_channel(); }

// Whether each element of the result is one of the data's, or 0, so that it makes no difference how they are stored.
bool only_picks(const Node& node) {
  if (!node.bounds.is_open()) return false;
  if (const auto* pad = node.as<Pad>()) return pad->value == 0;
  if (const auto* pool = node.as<Pool2d>()) return pool->op == PoolOp::kMax;
  return node.as<Reshape>() != nullptr || node.as<Transpose>() != nullptr || node.as<Slice>() != nullptr ||
         node.as<Concat>() != nullptr || node.as<Gather>() != nullptr;
}

// A table of a function is computed from inputs that were not rounded to float32. That must not carry one across a
// jump.
bool suits_table(const Node& node) {
  using enum UnaryOp;
  const auto* unary = node.as<Unary>();
  return unary != nullptr && unary->op != kCeil && unary->op != kFloor && unary->op != kRoundEven && unary->op != kTan;
}

// Gives, for each value, the quantized value that it alone turns into, through nothing but clamps and changes of shape.
Values find_targets(const Graph& graph) {
  const std::vector<int> readers = count_readers(graph);
  Values targets(graph.values.size());
  for (const Node& node : std::views::reverse(graph.nodes)) {
    const Value x = node.inputs[0];
    if (readers[x.id()] > 1 || x.dtype() != DType::kFloat32) continue;
    const auto* unary = node.as<Unary>();
    if (node.as<Convert>() != nullptr) {
      if (node.output().element().is_quantized() && is_bytes(node.output())) targets[x.id()] = node.output();
    } else if (node.as<Reshape>() != nullptr || node.as<Transpose>() != nullptr ||
               (unary != nullptr && unary->op == UnaryOp::kClamp)) {
      targets[x.id()] = targets[node.output().id()];
    }
  }
  return targets;
}

// Whether a bias is in the units of the sums that it is added to.
bool suits_sums(Value bias, const ElementType& x, const ElementType& weights) {
  if (!bias || !bias.is_constant() || bias.dtype() != DType::kInt32) return false;
  for (int64_t channel = 0; channel < bias.count(); ++channel) {
    const double ratio = double{x.scale()} * weights.scale(channel) / bias.element().scale(channel);
    if (std::fabs(ratio - 1) > 0x1p-21 || bias.element().zero_point(channel) != 0) return false;
  }
  return true;
}

// Whether sums of `terms` products of bytes, less their zero points, are sure to fit the kernels' 32-bit accumulators.
bool sums_fit(int64_t terms, Value bias) {
  int64_t room = INT32_MAX - terms * 255 * 255;
  if (bias)
    room -=
        std::abs(std::ranges::max(read_integers(bias.constant().tensor()), {}, [](int64_t x) { return std::abs(x); }));
  return room >= 0;
}

bool has_form(std::span<const ConstantTensor> forms, Value x) { return x.id() < forms.size() && forms[x.id()]; }

// Every fusion starts at a node whose first input has been dequantized.
bool reads_dequantized(const Graph& graph, std::span<const ConstantTensor> forms) {
  std::vector<bool> is_dequantized(graph.values.size());
  for (const Node& node : graph.nodes) {
    const Value x = node.inputs[0];
    if (is_dequantized[x.id()] || has_form(forms, x)) return true;
    is_dequantized[node.output().id()] =
        node.as<Convert>() != nullptr && x.element().is_quantized() && node.output().dtype() == DType::kFloat32;
  }
  return false;
}

// A Rewriter. It still makes every result in float too, and the builder drops those that nobody reads.
class Fuser {
 public:
  Fuser(const Graph& graph, std::span<const ConstantTensor> forms) : targets_(find_targets(graph)), forms_(forms) {}

  Values operator()(Builder& b, const Node& node, const Values& inputs) {
    const Value y = node.output();
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (has_form(forms_, node.inputs[i])) stored_[inputs[i].id()] = b.constant(forms_[node.inputs[i].id()]);
    }
    if (const Value x = stored(inputs[0]);
        node.as<Convert>() != nullptr && y.element().is_quantized() && is_bytes(x) && is_bytes(y))
      return {b.convert(x, y.element())};
    const Value integers = y.dtype() == DType::kFloat32 ? in_integers(b, node, inputs) : Value();
    if (!integers) return copy_node(b, node, inputs);
    const Value reals = b.dequantize(integers);
    stored_[reals.id()] = integers;
    return {reals};
  }

 private:
  // Gives the value that `x` is the dequantization of, if there is one.
  Value stored(Value x) const {
    const auto found = stored_.find(x.id());
    return found == stored_.end() ? Value() : found->second;
  }

  Value in_integers(Builder& b, const Node& node, const Values& inputs) const {
    if (node.as<Convert>() != nullptr && inputs[0].element().is_quantized()) return inputs[0];
    const Value x = stored(inputs[0]);
    if (!x) return {};
    if (const auto* transpose = node.as<Transpose>()) return b.transpose(x, transpose->permutation);
    if (!is_bytes(x)) return {};
    Values operands;
    for (const Value input : inputs) operands.push_back(is_float(input.dtype()) ? stored(input) : input);
    const auto emit = [&](Value like) {
      return b.emit(node.op, operands, {{like.element(), node.output().shape()}}, node.bounds)[0];
    };
    const auto is_alike = [&](Value other) {
      return other && (!other.element().is_real() || other.element() == x.element());
    };
    if (only_picks(node)) return std::ranges::all_of(operands, is_alike) ? emit(x) : Value();
    const Value target = targets_[node.output().id()];
    if (!target || (!suits_table(node) && !suits_weights(node, operands))) return {};
    if (node.bias()) operands[2] = b.reinterpret(operands[2], DType::kInt32);
    return emit(target);
  }

  static bool suits_weights(const Node& node, const Values& operands) {
    if (!has_weights(node.op) || !operands[1] || !operands[1].is_constant() || size_of(operands[1].dtype()) > 1)
      return false;
    if (dynamic_range_of(node.op) != DynamicRange::kNone) return false;
    const ElementType& weights = operands[1].element();
    const size_t axis = output_channel_axis(node.op, operands[1].rank());
    if (weights.is_per_channel() && weights.quantization()->axis != axis) return false;
    if (node.bias() && !suits_sums(operands[2], operands[0].element(), weights)) return false;
    const int64_t terms =
        node.as<MatMul>() != nullptr ? operands[0].dim(-1) : operands[1].count() / operands[1].shape()[axis];
    return sums_fit(terms, node.bias() ? operands[2] : Value());
  }

  Values targets_;
  std::span<const ConstantTensor> forms_;
  // The quantized form of each value that has one, by its id.
  std::map<size_t, Value> stored_;
};

}  // namespace

void fuse_quantization(Graph& graph, std::span<const ConstantTensor> forms, Evaluator evaluator) {
  if (reads_dequantized(graph, forms)) graph = rewrite(graph, evaluator, Fuser(graph, forms));
}

}  // namespace tensorlane
