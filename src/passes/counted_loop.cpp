#include "passes/counted_loop.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "graph/work.h"
#include "passes/counters.h"
#include "passes/hoisting.h"
#include "passes/rewrite.h"

namespace tensorlane {
namespace {

// A loop over nothing but constants is folded by the reference kernels, which have no SIMD.
double plain_steps_of(const Node& node, bool is_folded) {
  if (is_folded) return work_of(node);
  return work_of(node) / (has_weights(node.op) ? 16 : 2);
}

// Sorts the step's nodes into those before the Scan and those in its body.
class LoopSplitter {
 public:
  LoopSplitter(Builder& b, const LoopStep& step, const Counters& counters)
      : b_(b),
        step_(step),
        graph_(step.graph),
        counters_(counters),
        steps_(counters.steps()),
        body_(b.evaluator()),
        places_(graph_.values.size()) {}

  std::optional<Values> split(const Values& carried, double& allowance) && {
    const std::vector<const Node*> writes = find_list_writes();
    Values states;
    for (size_t i = 0; i < carried.size(); ++i) {
      const Value input = graph_.inputs[i];
      if (counters_.has(input) || writes[i] != nullptr || step_.is_stack[i]) continue;
      if (graph_.outputs[i] == input) {
        places_[input.id()].outer = carried[i];
      } else {
        add_input(kStates, input, carried[i]);
        states.push_back(graph_.outputs[i]);
      }
    }
    const bool is_folded = std::ranges::all_of(carried, [](Value first) { return !first || first.is_constant(); });
    double work = plain_work_of_step(graph_);
    for (const Node& node : graph_.nodes) {
      if (counters_.has(node.output()) || std::ranges::find(writes, &node) != writes.end()) continue;
      // The step machine does any other update in place, where a Scan would copy the whole tensor.
      if (node.as<UpdateSlice>() != nullptr) return std::nullopt;
      work += plain_steps_of(node, is_folded);
      if (work * static_cast<double>(steps_) > allowance) return std::nullopt;
      add(node);
    }
    allowance -= work * static_cast<double>(steps_);

    Values items;
    for (size_t i = 0; i < carried.size(); ++i) {
      if (writes[i] != nullptr) items.push_back(writes[i]->inputs[1]);
      if (step_.is_stack[i]) items.push_back(graph_.outputs[i]);
    }
    const Values scanned = emit_scan(items, states);
    const Value* stack = scanned.data();
    const Value* state = stack + items.size();
    Values results = carried;
    for (size_t i = 0; i < carried.size(); ++i) {
      if (writes[i] != nullptr) {
        results[i] = write_rows(carried[i], writes[i]->inputs[2], *stack++);
      } else if (step_.is_stack[i]) {
        results[i] = *stack++;
      } else if (counters_.has(graph_.inputs[i])) {
        results[i] = b_.constant(counters_.last(graph_.outputs[i]));
      } else if (graph_.outputs[i] != graph_.inputs[i]) {
        results[i] = *state++;
      }
    }
    return results;
  }

 private:
  // The kinds of a Scan's inputs, in their order.
  enum Kind : uint8_t { kSequences, kStates, kFixed };

  // What stands for one of the step's values, outside the body and within it.
  struct Place {
    Value outer;
    // Whether `outer` is the stack of the values of all steps.
    bool is_sequence = false;
    Value inner;
  };

  // A list is carried only so that each step can write one row of it, at a place that the counters give.
  std::vector<const Node*> find_list_writes() const {
    const std::vector<int> readers = count_readers(graph_);
    std::vector<const Node*> writes(graph_.inputs.size());
    for (const Node& node : graph_.nodes) {
      if (node.as<UpdateSlice>() == nullptr) continue;
      const Value list = node.inputs[0];
      const size_t i = std::ranges::find(graph_.inputs, list) - graph_.inputs.begin();
      if (i < writes.size() && graph_.outputs[i] == node.output() && !step_.is_stack[i] && !counters_.has(list) &&
          readers[list.id()] == 1 && readers[node.output().id()] == 1 && counters_.has(node.inputs[2]) &&
          node.inputs[1].shape() == joined({1}, axes_between(list.shape(), 1)))
        writes[i] = &node;
    }
    return writes;
  }

  Value write_rows(Value list, Value starts, Value stack) {
    const Ints all = read_integers(counters_.table(starts));
    Ints rows;
    for (size_t i = 0; i < all.size(); i += list.rank())
      rows.push_back(std::clamp<int64_t>(all[i], 0, list.dim(0) - 1));
    const Value items = b_.reshape(stack, joined({steps_}, axes_between(list.shape(), 1)));
    return steps_ == list.dim(0) && rows == iota(steps_) ? items
                                                         : b_.scatter(list, list.shape(), b_.indices(rows), items);
  }

  const Place& place_of(Value value) {
    Place& place = places_[value.id()];
    if (!place.outer && (value.is_constant() || counters_.has(value))) {
      place.is_sequence = !value.is_constant();
      place.outer = place.is_sequence ? b_.constant(counters_.table(value)) : b_.constant(value.constant());
    }
    return place;
  }

  void add_input(Kind kind, Value value, Value outer) {
    outer_inputs_[kind].push_back(outer);
    inner_inputs_[kind].push_back(places_[value.id()].inner = body_.input(value.type()));
  }

  Values in_body(Values values) {
    for (Value& value : values) {
      const auto& [outer, is_sequence, inner] = place_of(value);
      if (!inner && !is_sequence && outer.is_constant()) places_[value.id()].inner = body_.constant(outer.constant());
      if (!inner) add_input(is_sequence ? kSequences : kFixed, value, outer);
      value = inner;
    }
    return values;
  }

  void add(const Node& node) {
    Values operands;
    bool is_outer = true;
    bool varies = false;
    for (const Value input : node.inputs) {
      const Place& place = place_of(input);
      operands.push_back(place.outer);
      is_outer &= static_cast<bool>(place.outer);
      varies |= place.is_sequence;
    }
    Values results;
    if (is_outer) results = varies ? hoist(b_, node, operands, steps_) : copy_node(b_, node, operands);
    for (size_t i = 0; i < results.size(); ++i) places_[node.outputs[i].id()] = {results[i], varies, {}};
    if (!results.empty()) return;
    body_.set_label(node.label);
    results = copy_node(body_, node, in_body(node.inputs));
    for (size_t i = 0; i < results.size(); ++i) places_[node.outputs[i].id()].inner = results[i];
  }

  Values emit_scan(const Values& items, const Values& states) {
    Values outputs;
    std::vector<TensorType> types;
    for (const Values* values : {&items, &states}) {
      for (const Value value : in_body(*values)) {
        outputs.push_back(value);
        types.push_back({value.element(), values == &items ? joined({steps_}, value.shape()) : value.shape()});
        // The axis of scales would move.
        if (value.element().is_per_channel()) unsupported("cannot carry ", value.type());
      }
    }
    // Only a sequence tells a Scan how many steps it has.
    if (outer_inputs_[kSequences].empty()) {
      const Value condition = graph_.outputs.back();
      add_input(kSequences, condition, b_.constant(counters_.table(condition)));
    }
    const auto body = std::make_shared<Graph>(std::move(body_).finish(outputs));
    body->inputs.clear();
    Values inputs;
    for (const Kind kind : {kSequences, kStates, kFixed}) {
      for (const Value input : inner_inputs_[kind]) body->inputs.push_back(input);
      for (const Value input : outer_inputs_[kind]) inputs.push_back(input);
    }
    return b_.emit(Scan{body, outer_inputs_[kSequences].size(), items.size()}, inputs, types);
  }

  Builder& b_;
  const LoopStep& step_;
  const Graph& graph_;
  const Counters& counters_;
  int64_t steps_;
  Builder body_;
  // This is indexed by a value's id.
  std::vector<Place> places_;
  std::array<Values, 3> outer_inputs_;
  std::array<Values, 3> inner_inputs_;
};

}  // namespace

std::optional<Values> scan_loop(Builder& b, const LoopStep& step, const Values& carried, double& allowance) {
  Values firsts = carried;
  for (size_t i = 0; i < firsts.size(); ++i) {
    if (step.is_stack[i]) firsts[i] = {};
  }
  Counters counters(step.graph, firsts);
  if (!counters.count(b.evaluator(), allowance)) return std::nullopt;
  return LoopSplitter(b, step, counters).split(carried, allowance);
}

}  // namespace tensorlane
