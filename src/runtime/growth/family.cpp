#include "runtime/growth/family.h"

#include <algorithm>

#include "base/wrapping.h"

namespace tensorlane {
namespace {

std::array<Ints*, 2> size_lists_in(Op& op) {
  if (auto* slice = std::get_if<Slice>(&op)) return {&slice->starts};
  if (auto* pad = std::get_if<Pad>(&op)) return {&pad->before, &pad->after};
  if (auto* index = std::get_if<FlatIndex>(&op)) return {&index->sizes, &index->strides};
  return {};
}

bool have_same_ids(const Values& a, const Values& b) { return std::ranges::equal(a, b, {}, &Value::id, &Value::id); }

}  // namespace

std::optional<Ints> slopes_of(const Probes<Ints>& numbers, int64_t last_step) {
  const auto& [first, second, last] = numbers;
  if (second.size() != first.size() || last.size() != first.size()) return std::nullopt;
  Ints slopes;
  for (size_t i = 0; i < first.size(); ++i) {
    const int64_t slope = slopes.emplace_back(wrapping_sub(second[i], first[i]));
    if (slope < -INT32_MAX || slope > INT32_MAX || wrapping_sub(last[i], first[i]) != slope * last_step ||
        (last[i] < first[i]) != (slope < 0))
      return std::nullopt;
  }
  return slopes;
}

Ints sizes_of(Op op) {
  Ints all;
  for (const Ints* sizes : size_lists_in(op)) {
    if (sizes != nullptr) all.insert(all.end(), sizes->begin(), sizes->end());
  }
  return all;
}

Ints sizes_of(const Graph& graph) {
  Ints all;
  const auto add = [&](const Ints& sizes) { all.insert(all.end(), sizes.begin(), sizes.end()); };
  for (const ValueData& value : graph.values) add(value.type.shape);
  for (const Node& node : graph.nodes) add(sizes_of(node.op));
  return all;
}

bool have_same_form(Op a, Op b) {
  if (a.index() != b.index()) return false;
  for (Op* op : {&a, &b}) {
    for (Ints* sizes : size_lists_in(*op)) {
      if (sizes != nullptr) std::ranges::fill(*sizes, 0);
    }
  }
  return std::visit(
      [&]<class Kind>(const Kind& kind) {
        if constexpr (std::equality_comparable<Kind>) return kind == *std::get_if<Kind>(&b);
        return true;
      },
      a);
}

bool have_same_form(const Graph& a, const Graph& b) {
  const auto is_same_value = [](const ValueData& x, const ValueData& y) {
    return x.type.element == y.type.element && x.type.shape.size() == y.type.shape.size() && !x.constant == !y.constant;
  };
  const auto is_same_node = [](const Node& x, const Node& y) {
    return have_same_ids(x.inputs, y.inputs) && have_same_ids(x.outputs, y.outputs) && x.bounds == y.bounds &&
           have_same_form(x.op, y.op);
  };
  return have_same_ids(a.inputs, b.inputs) && have_same_ids(a.outputs, b.outputs) &&
         std::ranges::equal(a.values, b.values, is_same_value) && std::ranges::equal(a.nodes, b.nodes, is_same_node);
}

bool is_same_constant(Value a, Value b) {
  if (a.shape() != b.shape()) return false;
  const Constant& x = *a.operand().data;
  const Constant& y = *b.operand().data;
  if (&x == &y) return true;
  return x.is_deferred() || y.is_deferred() ? x.identity() == y.identity() : x.bytes().view() == y.bytes().view();
}

bool are_alike(const Graph& a, const Graph& b) {
  return have_same_form(a, b) && std::ranges::equal(a.values, b.values, [](const ValueData& x, const ValueData& y) {
           return !x.constant || is_same_constant(Value(&x), Value(&y));
         });
}

std::vector<const Node*> find_makers(const Graph& graph) {
  std::vector<const Node*> makers(graph.values.size());
  for (const Node& node : graph.nodes) {
    for (const Value output : node.outputs) makers[output.id()] = &node;
  }
  return makers;
}

Graph resized(const Graph& graph, const Ints& slopes, int64_t steps) {
  Graph result;
  auto slope = slopes.begin();
  const auto move = [&](Ints& sizes) {
    for (int64_t& size : sizes) size += *slope++ * steps;
  };
  const auto own = [&](Values values) {
    for (Value& value : values) value = Value(&result.values[value.id()]);
    return values;
  };
  for (const ValueData& value : graph.values) move(result.values.emplace_back(value).type.shape);
  for (const Node& node : graph.nodes) {
    result.nodes.push_back({node.op, own(node.inputs), own(node.outputs), node.bounds, node.label});
    for (Ints* sizes : size_lists_in(result.nodes.back().op)) {
      if (sizes != nullptr) move(*sizes);
    }
  }
  result.inputs = own(graph.inputs);
  result.outputs = own(graph.outputs);
  return result;
}

}  // namespace tensorlane
