#include "passes/counters.h"

#include <cstring>

#include "base/budget.h"
#include "base/limits.h"

namespace tensorlane {
namespace {

// The plain steps that a reference kernel takes for a few elements, and that it takes to keep a value.
constexpr double kStepsPerNode = 96;
constexpr double kStepsPerValue = 8;

// An index has one number for each axis.
bool is_small(Value value) { return value.type().count() <= kMaxRank && !value.element().is_per_channel(); }

}  // namespace

Counters::Counters(const Graph& step, const Values& firsts)
    : step_(step), now_(step.values.size()), tables_(step.values.size()) {
  const auto start = [&](Value value, Value first) {
    if (!first || !first.is_constant() || !is_small(first)) return;
    const Bytes data = first.constant().data->bytes();
    now_[value.id()] = Bytes::copy_of(data.data(), first.type().byte_size());
  };
  for (const ValueData& value : step.values) start(Value(&value), Value(&value));
  for (size_t i = 0; i < firsts.size(); ++i) start(step.inputs[i], firsts[i]);
  // An input is no counter if its next value needs anything else, and so neither is whatever follows from it.
  for (bool has_changed = true; has_changed;) {
    charge_work(kStepsPerNode * static_cast<double>(step.nodes.size() + firsts.size()));
    for (const Node& node : step.nodes) {
      bool follows = node.outputs.size() == 1 && is_small(node.output());
      for (const Value input : node.inputs) follows &= has(input);
      now_[node.output().id()] = follows ? Bytes::uninitialized(node.output().type().byte_size()) : Bytes();
    }
    has_changed = false;
    for (size_t i = 0; i < firsts.size(); ++i) {
      if (!has(step.inputs[i]) || has(step.outputs[i])) continue;
      now_[step.inputs[i].id()] = {};
      has_changed = true;
    }
  }
}

bool Counters::count(Evaluator evaluator, double& allowance) {
  const Value condition = step_.outputs.back();
  if (!has(condition)) return false;
  const auto tensor_of = [&](Value value) { return Tensor{value.type(), now_[value.id()]}; };
  double work = kStepsPerValue * static_cast<double>(now_.size());
  // Each node's inputs and then its output lie here, in the order of the nodes.
  std::vector<Tensor> operands;
  for (const Node& node : step_.nodes) {
    if (!has(node.output())) continue;
    work += kStepsPerNode;
    for (const Value input : node.inputs) operands.push_back(tensor_of(input));
    operands.push_back(tensor_of(node.output()));
  }
  for (const Tensor goes_on = tensor_of(condition); (allowance -= work) >= 0;) {
    charge_work(work);
    const Tensor* next = operands.data();
    for (const Node& node : step_.nodes) {
      if (!has(node.output())) continue;
      evaluator(node.op, node.bounds, {next, node.inputs.size()}, {next + node.inputs.size(), 1});
      next += node.inputs.size() + 1;
    }
    for (size_t id = 0; id < now_.size(); ++id) {
      if (now_[id]) tables_[id] += now_[id].view();
    }
    ++steps_;
    if (!read_condition(goes_on)) return true;
    // The next values come from the tables, since one counter may get another's.
    for (size_t i = 0; i < step_.inputs.size(); ++i) {
      const Bytes& counter = now_[step_.inputs[i].id()];
      const std::string& table = tables_[step_.outputs[i].id()];
      if (counter) std::memcpy(counter.data(), table.data() + table.size() - counter.size(), counter.size());
    }
  }
  return false;
}

Tensor Counters::table(Value value) const { return rows(value, 0, joined({steps_}, value.shape())); }

Tensor Counters::rows(Value value, int64_t first, const Shape& shape) const {
  const TensorType type{value.element(), shape};
  return {type, Bytes::copy_of(tables_[value.id()].data() + first * now_[value.id()].size(), type.byte_size())};
}

}  // namespace tensorlane
