#include "passes/transposition.h"

#include <algorithm>
#include <map>
#include <utility>

#include "graph/shape_rules.h"
#include "passes/rewrite.h"

namespace tensorlane {
namespace {

template <class Kind>
bool reorder(Kind& /*kind*/, const Ints& /*order*/) {
  return std::is_same_v<Kind, Unary> || std::is_same_v<Kind, Binary> || std::is_same_v<Kind, Convert> ||
         std::is_same_v<Kind, Select>;
}

bool reorder(Concat& concat, const Ints& order) {
  concat.axis = inverse_of(order)[concat.axis];
  return true;
}

bool reorder(Slice& slice, const Ints& order) {
  slice = {permuted(slice.starts, order), permuted(slice.strides, order)};
  return true;
}

bool reorder(Pad& pad, const Ints& order) {
  pad = {permuted(pad.before, order), permuted(pad.after, order), pad.value};
  return true;
}

void reorder_axes(Ints& axes, const Ints& order) {
  axes = sorted_axes(permuted(inverse_of(order), axes), order.size());
}

// A quantized product is rounded after each factor, so their order matters.
bool reorder(Reduce& reduce, const Ints& order) {
  reorder_axes(reduce.axes, order);
  return reduce.op != ReduceOp::kProduct;
}

bool reorder(Normalization& norm, const Ints& order) {
  reorder_axes(norm.axes, order);
  return true;
}

bool reorder(Gather& gather, const Ints& order) {
  if (gather.batch_axes > 0) return false;
  gather.axis = inverse_of(order)[gather.axis];
  return true;
}

bool swaps_last_axes(Ints order) {
  if (order.size() >= 2) std::swap(order.back(), order[order.size() - 2]);
  return order.size() >= 2 && std::ranges::is_sorted(order);
}

// Whether the node only reads each element as another type.
bool reinterprets(const Node& node) {
  return node.as<Reshape>() != nullptr && node.inputs[0].shape() == node.output().shape();
}

// Whether any node could take in the transpose that it reads.
bool has_movable_transpose(const Graph& graph) {
  // By value: the order of the transpose that makes it.
  std::vector<const Ints*> orders(graph.values.size());
  for (const Node& node : graph.nodes) {
    const auto* transpose = node.as<Transpose>();
    for (const Value input : node.inputs) {
      const Ints* order = orders[input.id()];
      if (order == nullptr) continue;
      Op op = node.op;
      const bool follows = input.rank() == node.output().rank() && (reinterprets(node) || permute_axes(op, *order));
      if (transpose != nullptr || follows || (node.as<MatMul>() != nullptr && swaps_last_axes(*order))) return true;
    }
    if (transpose != nullptr) orders[node.output().id()] = &transpose->permutation;
  }
  return false;
}

double transposed_bytes(const Graph& graph) {
  double bytes = 0;
  for (const Node& node : graph.nodes) {
    if (node.as<Transpose>() != nullptr) bytes += static_cast<double>(node.output().type().byte_size());
  }
  return bytes;
}

// A Rewriter. It still makes every result in its own order too, and the builder drops those that nobody reads.
class Sinker {
 public:
  Values operator()(Builder& b, const Node& node, const Values& inputs) {
    if (const auto* transpose = node.as<Transpose>()) return {transposed(b, inputs[0], transpose->permutation)};
    const Value y = node.as<MatMul>() != nullptr ? multiply(b, node, inputs) : sink(b, node, inputs);
    return y ? Values{y} : copy_node(b, node, inputs);
  }

 private:
  // A value is `source`, transposed by `order`.
  struct Origin {
    Value source;
    Ints order;
  };

  const Origin* origin_of(Value x) const {
    const auto found = origins_.find(x.id());
    return found == origins_.end() ? nullptr : &found->second;
  }

  Value already_transposed(Value x, const Ints& order) const {
    const auto found = transposes_.find(x.id());
    return found != transposes_.end() && found->second.order == order ? found->second.source : Value();
  }

  Value transposed(Builder& b, Value x, Ints order) {
    if (const Origin* origin = origin_of(x)) {
      order = permuted(origin->order, order);
      x = origin->source;
    }
    if (const Value made = already_transposed(x, order)) return made;
    const Value y = b.transpose(x, order);
    if (y == x || y.is_constant()) return y;
    origins_[y.id()] = {x, order};
    transposes_[x.id()] = {y, order};
    return y;
  }

  Value multiply(Builder& b, const Node& node, Values inputs) const {
    const Origin* origin = origin_of(inputs[1]);
    if (origin == nullptr || !swaps_last_axes(origin->order)) return {};
    MatMul matmul = *node.as<MatMul>();
    matmul.transpose_b = !matmul.transpose_b;
    inputs[1] = origin->source;
    return b.emit(matmul, inputs, {node.output().type()}, node.bounds)[0];
  }

  // Whether putting `x` into the order of the sources moves no more data at run time.
  bool is_free(Value x, const Ints& back) const {
    if (x.element().is_per_channel()) return false;
    if (x.is_constant() || already_transposed(x, back)) return true;
    const Origin* origin = x.rank() == back.size() ? origin_of(x) : nullptr;
    const Shape shape =
        origin != nullptr ? origin->source.shape() : joined(Shape(back.size() - x.rank(), 1), x.shape());
    Ints moved = origin != nullptr ? permuted(origin->order, back) : back;
    std::erase_if(moved, [&](int64_t axis) { return shape[axis] == 1; });
    return std::ranges::is_sorted(moved);
  }

  Value sink(Builder& b, const Node& node, Values inputs) {
    const TensorType& type = node.output().type();
    const size_t rank = type.shape.size();
    const bool gathers = node.as<Gather>() != nullptr;
    const std::span data = std::span(inputs).first(gathers ? 1 : inputs.size());
    const auto leader =
        std::ranges::find_if(data, [&](Value x) { return x.rank() == rank && origin_of(x) != nullptr; });
    if (leader == data.end() || type.element.is_per_channel()) return {};
    const Ints order = origin_of(*leader)->order;
    const Ints back = inverse_of(order);
    Op op = node.op;
    const bool follows = reinterprets(node) || permute_axes(op, back);
    if (!follows || !std::ranges::all_of(data, [&](Value x) { return is_free(x, back); })) return {};
    for (Value& x : data) {
      if (x.rank() > 0) x = transposed(b, b.reshape(x, joined(Shape(rank - x.rank(), 1), x.shape())), back);
    }
    return transposed(b, b.emit(op, inputs, {{type.element, permuted(type.shape, back)}}, node.bounds)[0], order);
  }

  // The key is a value's id.
  std::map<size_t, Origin> origins_;
  // This holds the reverse: the latest transpose of a value that has no origin, and its order.
  std::map<size_t, Origin> transposes_;
};

}  // namespace

bool permute_axes(Op& op, const Ints& order) {
  return std::visit([&](auto& kind) { return reorder(kind, order); }, op);
}

void sink_transposes(Graph& graph, Evaluator evaluator) {
  if (!has_movable_transpose(graph)) return;
  Graph sunk = rewrite(graph, evaluator, Sinker());
  if (transposed_bytes(sunk) <= transposed_bytes(graph)) graph = std::move(sunk);
}

}  // namespace tensorlane
