#include "runtime/growth/narrowing.h"

#include <algorithm>
#include <optional>

#include "passes/rewrite.h"

namespace tensorlane {
namespace {

// A range along one axis.
struct Range {
  size_t axis;
  int64_t start;
  int64_t count;

  bool operator==(const Range&) const = default;
};

// No range stands for the whole value.
using Need = std::optional<Range>;

Need range_of_slice(const Node& node) {
  const auto* slice = node.as<Slice>();
  Need range;
  for (size_t axis = 0; slice != nullptr && axis < slice->starts.size(); ++axis) {
    const int64_t count = node.output().shape()[axis];
    if (slice->strides[axis] != 1) return std::nullopt;
    if (count == node.inputs[0].shape()[axis]) continue;
    if (range) return std::nullopt;
    range = {axis, slice->starts[axis], count};
  }
  return range;
}

// Gives what a node needs of each operand for a range of its result, or nothing if it cannot compute that alone.
std::vector<Need> needs_for(const Node& node, const Range& range) {
  const Value y = node.output();
  const auto is_per_channel = [](Value x) { return x.element().is_per_channel(); };
  if (is_per_channel(y) || std::ranges::any_of(node.inputs, is_per_channel)) return {};
  const auto along = [&](size_t axis) { return Range{axis, range.start, range.count}; };
  if (const auto* transpose = node.as<Transpose>()) return {along(transpose->permutation[range.axis])};
  if (const auto* gather = node.as<Gather>()) {
    const size_t axis = range.axis - gather->axis;
    if (gather->batch_axes == 0 && range.axis >= gather->axis && axis < node.inputs[1].rank()) return {{}, along(axis)};
  } else if (node.as<Reshape>() != nullptr) {
    const AxisSplit wanted(y.shape(), range.axis);
    for (size_t axis = 0; axis < node.inputs[0].rank(); ++axis) {
      const AxisSplit split(node.inputs[0].shape(), axis);
      if (split.outer == wanted.outer && split.size == wanted.size) return {along(axis)};
    }
  } else if (node.as<Unary>() != nullptr || node.as<Binary>() != nullptr || node.as<Convert>() != nullptr ||
             node.as<Select>() != nullptr || node.as<Broadcast>() != nullptr) {
    std::vector<Need> needs;
    for (const Value x : node.inputs) {
      const size_t missing = y.rank() - x.rank();
      const bool repeats = range.axis < missing || x.shape()[range.axis - missing] == 1;
      needs.push_back(repeats ? Need() : along(range.axis - missing));
    }
    return needs;
  }
  return {};
}

}  // namespace

Graph narrow_to_slices(const Graph& graph) {
  // By a value's id, these say whether anything reads it, and the range that all its readers agree on.
  std::vector<bool> is_read(graph.values.size());
  std::vector<Need> ranges(graph.values.size());
  const auto read = [&](Value x, const Need& need) {
    ranges[x.id()] = !is_read[x.id()] || ranges[x.id()] == need ? need : Need();
    is_read[x.id()] = true;
  };
  for (const Value output : graph.outputs) read(output, {});
  // By the id of a result that is narrowed, this has the needs of its node.
  std::vector<std::vector<Need>> narrowed(graph.values.size());
  for (size_t i = graph.nodes.size(); i-- > 0;) {
    const Node& node = graph.nodes[i];
    std::vector<Need>& needs = narrowed[node.output().id()];
    if (const Need& range = ranges[node.output().id()]) needs = needs_for(node, *range);
    for (size_t j = 0; j < node.inputs.size(); ++j)
      read(node.inputs[j], needs.empty() ? range_of_slice(node) : needs[j]);
  }
  return rewrite(graph, nullptr, [&](Builder& b, const Node& node, Values inputs) -> Values {
    const auto is_narrowed = [&](Value x) { return !narrowed[x.id()].empty(); };
    const Need& range = ranges[node.output().id()];
    if (!range || !is_narrowed(node.output()))
      return range_of_slice(node) && is_narrowed(node.inputs[0]) ? inputs : copy_node(b, node, inputs);
    for (size_t j = 0; j < inputs.size(); ++j) {
      const Need& need = narrowed[node.output().id()][j];
      if (need && !is_narrowed(node.inputs[j]))
        inputs[j] = b.slice_axis(inputs[j], static_cast<int64_t>(need->axis), need->start, need->count);
    }
    TensorType type = node.output().type();
    type.shape[range->axis] = range->count;
    return b.emit(node.op, inputs, {type}, node.bounds);
  });
}

}  // namespace tensorlane
