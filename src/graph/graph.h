#pragma once

#include <array>
#include <cstddef>
#include <deque>
#include <string>
#include <vector>

#include "graph/constant.h"
#include "graph/ops.h"

namespace tensorlane {

struct ValueData {
  size_t id;
  TensorType type;
  std::shared_ptr<const Constant> constant;
  // Whether anything but folding has had the constant's data, which may then have decided what was built.
  mutable bool is_consulted = false;
};

// A tensor of a graph, which is valid while the graph lives. A default-constructed value stands for an omitted operand.
class Value {
 public:
  Value() = default;
  explicit Value(const ValueData* data) : data_(data) {}

  explicit operator bool() const { return data_ != nullptr; }
  bool operator==(const Value&) const = default;

  // The value's index in Graph::values.
  size_t id() const { return data_->id; }
  const TensorType& type() const { return data_->type; }
  const ElementType& element() const { return type().element; }
  DType dtype() const { return type().dtype(); }
  const Shape& shape() const { return type().shape; }
  size_t rank() const { return shape().size(); }
  int64_t count() const { return element_count(shape()); }
  // Throws if there is no such axis. A negative one counts from the end.
  int64_t dim(int64_t axis) const { return shape()[resolve_axis(axis, rank())]; }

  // Throws unless the rank is `kRank`.
  template <size_t kRank>
  std::array<int64_t, kRank> dims() const {
    require_rank(kRank);
    std::array<int64_t, kRank> sizes{};
    std::copy_n(shape().begin(), kRank, sizes.begin());
    return sizes;
  }
  void require_rank(size_t expected) const;
  // Both return the value if it is as expected, and throw otherwise.
  Value require_shape(const Shape& expected) const;
  Value require_dtype(DType expected) const;

  bool is_constant() const { return data_->constant != nullptr; }
  ConstantTensor constant() const {
    data_->is_consulted = true;
    return operand();
  }
  // The same, for a caller that only computes with the data or checks it, as a kernel would.
  ConstantTensor operand() const { return {type(), data_->constant}; }

 private:
  const ValueData* data_ = nullptr;
};

using Values = std::vector<Value>;

// Gives the elements of a constant, and none for any other value. With it the builder finds the faults that a kernel
// would blame on a run's data.
Ints constant_integers(Value value);

struct Node {
  Op op;
  Values inputs;
  Values outputs;
  Bounds bounds;
  // The model's operator that the node came from, for messages.
  std::string label;

  template <class Kind>
  const Kind* as() const {
    return std::get_if<Kind>(&op);
  }
  Value output() const { return outputs.front(); }
  // The bias of a convolution or a matrix multiplication, if it has one.
  Value bias() const { return inputs.size() > 2 ? inputs[2] : Value(); }
};

// Nodes come after those that they read from. An output may also be an input, a constant or another output.
struct Graph {
  Graph() = default;
  Graph(Graph&&) = default;
  Graph& operator=(Graph&&) = default;

  std::deque<ValueData> values;
  std::vector<Node> nodes;
  Values inputs;
  Values outputs;
};

// Counts the nodes that read each value, with one more for each time that it is an output.
std::vector<int> count_readers(const Graph& graph);

// Drops the nodes that no output depends on.
void remove_dead_nodes(Graph& graph);

}  // namespace tensorlane
