// What convolutions and matrix multiplications need to pack their weights.
#pragma once

#include <string>
#include <vector>

#include "graph/graph.h"

namespace tensorlane::cpu {

// The kinds of kernel for constant weights. Those of kInt8 are symmetric, and those of kUint8 have zero points.
enum class WeightFormat : uint8_t { kNone, kFloat, kInt8, kUint8, kDynamic };

// Our own kernels take bytes of either sign in any mix, with a zero point for each channel.
WeightFormat operand_format(const Node& node);
// Gives the same if XNNPACK has a kernel for the node, and otherwise kNone.
WeightFormat weight_format(const Node& node);

bool are_symmetric_bytes(Value weights);

// Gives the cache key of the node's packed weights. `geometry` is whatever else the operator is created with.
std::string packing_key(const Node& node, const Ints& geometry);

// The arguments with which an operator is created. Deferred weights are held only for as long as this lives.
struct XnnWeights {
  explicit XnnWeights(const Node& node);

  template <class T>
  const T* filter() const {
    return filter_bytes.as<T>().data();
  }
  template <class T>
  const T* bias() const {
    return bias_bytes.as<T>().data();
  }

  Bytes filter_bytes;
  Bytes bias_bytes;
  // There is one scale for each output channel.
  std::vector<float> scales;
  ElementType x;
  ElementType w;
  ElementType y;
  IntegerRange range;
};

}  // namespace tensorlane::cpu
