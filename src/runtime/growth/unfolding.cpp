#include "runtime/growth/unfolding.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "backends/reference/reference.h"
#include "passes/pipeline.h"
#include "passes/rewrite.h"

namespace tensorlane {
namespace {

// Lists of sizes are short. Anything longer is data.
constexpr int64_t kMostLinearElements = 64;

// How a value depends on the step.
enum class Kind : uint8_t {
  // A node or the caller gives it in each run.
  kComputed,
  // It is the same constant at every step.
  kFixed,
  // It has a supply.
  kSupplied,
};

// Gives nothing unless arithmetic on the elements is exact.
std::optional<Ints> whole_numbers(Value x) {
  const bool is_wide_float = x.dtype() == DType::kFloat32 || x.dtype() == DType::kFloat64;
  if (x.element().is_quantized() || (!is_wide_float && !is_integer(x.dtype()) && x.dtype() != DType::kBool))
    return std::nullopt;
  if (!is_wide_float) return read_integers(x.operand().tensor());
  Ints numbers;
  for (const double real : read_reals(x.operand().tensor())) {
    if (real != std::trunc(real) || std::fabs(real) > 0x1p24 || (real == 0 && std::signbit(real))) return std::nullopt;
    numbers.push_back(static_cast<int64_t>(real));
  }
  return numbers;
}

class Unfolder {
 public:
  Unfolder(const Probes<Trace>& traces, int64_t last_step)
      : traces_(traces), graph_(traces[0].graph), last_step_(last_step), kinds_(graph_.values.size()) {}

  // Finds each value's kind, and says whether the lowering depended only on what is known for every step.
  bool classify() {
    const std::vector<const Node*> makers = find_makers(graph_);
    for (const ValueData& data : graph_.values) {
      const Value x(&data);
      if (!x.is_constant()) continue;
      const Node* maker = makers[x.id()];
      kinds_[x.id()] = maker != nullptr ? kind_of_result(*maker, x) : kind_of_leaf(x);
      if (data.is_consulted && !is_fixed(x)) return false;
    }
    for (const Value x : traces_[0].known) {
      // A negative position counts from the end, so it must stay negative.
      if (!is_fixed(x) && (kinds_[x.id()] == Kind::kComputed || is_resized(x) || !keeps_order(x, {}))) return false;
    }
    const auto has_no_source = [&](Value x) {
      return x.is_constant() && kinds_[x.id()] == Kind::kComputed && makers[x.id()] == nullptr;
    };
    for (const Node* node : needed_nodes(graph_)) {
      if (std::ranges::any_of(node->inputs, has_no_source)) return false;
    }
    return std::ranges::none_of(graph_.outputs, has_no_source) &&
           std::ranges::none_of(traces_[0].captured,
                                [&](Value x) { return is_resized(x) || (x.is_constant() && !is_fixed(x)); });
  }

  // Every probe gets the same supplies.
  Graph build(size_t probe, std::vector<Supply>& supplies) const {
    const Trace& trace = traces_[probe];
    Builder b;
    Values copies(kinds_.size());
    Values supplied;
    std::vector<ConstantTensor> forms;
    supplies.clear();
    const auto input_for = [&](const Supply& supply, Value x) {
      const size_t index = std::ranges::find(supplies, supply) - supplies.begin();
      if (index == supplies.size()) {
        supplies.push_back(supply);
        supplied.push_back(b.input(x.type()));
      }
      return supplied[index];
    };
    const auto copies_of = [&](Values values) {
      for (Value& x : values) {
        Value& copy = copies[x.id()];
        if (!copy) copy = is_fixed(x) ? b.constant(x.operand()) : input_for(supplies_.at(x.id()), x);
        if (is_fixed(x) && x.id() < trace.forms.size()) {
          forms.resize(std::max(forms.size(), copy.id() + 1));
          forms[copy.id()] = trace.forms[x.id()];
        }
        x = copy;
      }
      return values;
    };
    for (const Value input : trace.graph.inputs) copies[input.id()] = b.input(input.type());
    for (const Node* node : needed_nodes(trace.graph)) {
      Values inputs = copies_of(node->inputs);
      // The passes would fold the node again, as they would a slice of a table of positions.
      if (!inputs.empty() && std::ranges::all_of(inputs, &Value::is_constant))
        inputs[0] = input_for({inputs[0].type(), {}, inputs[0].operand().data}, inputs[0]);
      b.set_label(node->label);
      const Values outputs = copy_node(b, *node, inputs);
      for (size_t i = 0; i < outputs.size(); ++i) copies[node->outputs[i].id()] = outputs[i];
    }
    Values outputs = copies_of(trace.graph.outputs);
    return optimize(std::move(b).finish(std::move(outputs)), forms, reference::evaluate);
  }

 private:
  Value at(size_t probe, Value x) const { return Value(&traces_[probe].graph.values[x.id()]); }
  bool is_resized(Value x) const { return x.shape() != at(1, x).shape(); }
  bool is_fixed(Value x) const { return kinds_[x.id()] == Kind::kFixed; }

  std::vector<const Node*> needed_nodes(const Graph& graph) const {
    std::vector<bool> is_needed(kinds_.size());
    const auto need = [&](const Values& values) {
      for (const Value x : values) is_needed[x.id()] = kinds_[x.id()] == Kind::kComputed;
    };
    need(graph.outputs);
    std::vector<const Node*> nodes;
    for (size_t i = graph.nodes.size(); i-- > 0;) {
      const Node& node = graph.nodes[i];
      if (std::ranges::none_of(node.outputs, [&](Value y) -> bool { return is_needed[y.id()]; })) continue;
      need(node.inputs);
      nodes.push_back(&node);
    }
    std::ranges::reverse(nodes);
    return nodes;
  }

  // A leaf is a constant of the file, or one that a lowering has made, such as a shape or a list of positions.
  Kind kind_of_leaf(Value x) {
    if (is_same_constant(x, at(1, x)) && is_same_constant(x, at(2, x))) return Kind::kFixed;
    return is_resized(x) ? fit_sequence(x) : fit_elements(x);
  }

  Kind kind_of_result(const Node& node, Value y) {
    const Op& next = traces_[1].graph.nodes[&node - graph_.nodes.data()].op;
    if (is_resized(y) || sizes_of(node.op) != sizes_of(next)) return Kind::kComputed;
    if (std::ranges::all_of(node.inputs, [&](Value x) { return is_fixed(x); })) return Kind::kFixed;
    const auto is_linear = [&](Value x) { return kinds_[x.id()] != Kind::kComputed && !is_resized(x); };
    return std::ranges::all_of(node.inputs, is_linear) && has_no_surprise(node) ? fit_elements(y) : Kind::kComputed;
  }

  // Whether a result that is linear at the probes is linear between them too, if the operands are.
  bool has_no_surprise(const Node& node) const {
    const Value x = node.inputs[0];
    if (!node.bounds.is_open()) return false;
    if (const auto* binary = node.as<Binary>()) {
      using enum BinaryOp;
      switch (binary->op) {
        case kEqual:
        case kNotEqual: return keeps_order(x, node.inputs[1]);
        case kDiv:
        case kFloorDiv:
        case kFloorMod: return is_fixed(node.inputs[1]);
        case kAdd:
        case kSub:
        case kMul:
        case kMax:
        case kMin: return true;
        default: return is_comparison(binary->op);
      }
    }
    if (const auto* unary = node.as<Unary>()) return unary->op == UnaryOp::kNeg || unary->op == UnaryOp::kAbs;
    if (const auto* reduce = node.as<Reduce>()) return reduce->op != ReduceOp::kProduct || x.count() <= 2;
    if (node.as<Convert>() != nullptr) return node.output().dtype() != DType::kBool || keeps_order(x, {});
    if (node.as<Reshape>() != nullptr) return node.output().element() == x.element();
    if (node.as<Gather>() != nullptr || node.as<Scatter>() != nullptr)
      return is_fixed(node.inputs[1]) && (node.as<Gather>() != nullptr || !node.as<Scatter>()->reduction);
    if (node.as<Select>() != nullptr) return is_fixed(node.inputs[2]);
    return node.as<Concat>() != nullptr || node.as<Slice>() != nullptr || node.as<Transpose>() != nullptr ||
           node.as<Broadcast>() != nullptr || node.as<Pad>() != nullptr;
  }

  // Whether no element of `x` passes its counterpart in `y`, or 0, between the ends.
  bool keeps_order(Value x, Value y) const {
    const auto is_less = [&](size_t probe) {
      Builder b(reference::evaluate);
      const Value left = b.constant(at(probe, x).operand());
      const Value right = y ? b.constant(at(probe, y).operand()) : b.scalar(0, x.element());
      return constant_integers(b.binary(BinaryOp::kLess, left, right));
    };
    return is_less(0) == is_less(2);
  }

  Kind fit_elements(Value x) {
    if (x.count() > kMostLinearElements) return Kind::kComputed;
    Probes<Ints> numbers;
    for (size_t probe = 0; probe < numbers.size(); ++probe) {
      std::optional<Ints> found = whole_numbers(at(probe, x));
      if (!found) return Kind::kComputed;
      numbers[probe] = *std::move(found);
    }
    const std::optional<Ints> slopes = slopes_of(numbers, last_step_);
    if (!slopes) return Kind::kComputed;
    if (numbers[0] == numbers[1]) return Kind::kFixed;
    supplies_[x.id()] = {.type = x.type(), .size_slopes = {}, .firsts = numbers[0], .slopes = *slopes};
    return Kind::kSupplied;
  }

  Kind fit_sequence(Value x) {
    Supply supply{x.type(), at(1, x).shape()};
    for (size_t axis = 0; axis < x.rank(); ++axis) supply.size_slopes[axis] -= x.shape()[axis];
    const std::optional<Ints> longest = whole_numbers(at(2, x));
    if (!longest) return Kind::kComputed;
    supply.stride = longest->size() > 1 && (*longest)[1] == 1 ? 1 : 0;
    const Probes<int64_t> steps{0, 1, last_step_};
    for (size_t probe = 0; probe < steps.size(); ++probe) {
      if (supply.at(steps[probe]).bytes.view() != at(probe, x).operand().data->bytes().view()) return Kind::kComputed;
    }
    supplies_[x.id()] = supply;
    return Kind::kSupplied;
  }

  const Probes<Trace>& traces_;
  const Graph& graph_;
  int64_t last_step_;
  // Both are indexed by a value's id.
  std::vector<Kind> kinds_;
  std::map<size_t, Supply> supplies_;
};

}  // namespace

Tensor Supply::at(int64_t step) const {
  if (constant) return {type, constant->kept_bytes()};
  TensorType sized = type;
  for (size_t axis = 0; axis < size_slopes.size(); ++axis) sized.shape[axis] += size_slopes[axis] * step;
  Ints numbers(sized.count());
  for (size_t i = 0; i < numbers.size(); ++i)
    numbers[i] = firsts.empty() ? static_cast<int64_t>(i) * stride : firsts[i] + slopes[i] * step;
  return is_float(type.dtype()) ? Tensor::of_reals(sized, Reals(numbers.begin(), numbers.end()))
                                : Tensor::of_integers(sized, numbers);
}

std::optional<Unfolded> unfold(const Probes<Trace>& traces, int64_t last_step) {
  const auto& [first, second, last] = traces;
  if (!have_same_form(first.graph, second.graph) || !have_same_form(first.graph, last.graph) ||
      !slopes_of({sizes_of(first.graph), sizes_of(second.graph), sizes_of(last.graph)}, last_step))
    return std::nullopt;
  Unfolder unfolder(traces, last_step);
  if (!unfolder.classify()) return std::nullopt;
  Unfolded unfolded;
  for (size_t probe = 0; probe < traces.size(); ++probe)
    unfolded.graphs[probe] = unfolder.build(probe, unfolded.supplies);
  return unfolded;
}

}  // namespace tensorlane
