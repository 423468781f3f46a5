// What convolutions and matrix multiplications need to pack their weights.
#pragma once

#include <string>
#include <vector>

#include "graph/graph.h"

namespace tensorlane::cpu {

// The kinds of kernel that XNNPACK has for constant weights.
enum class WeightFormat : uint8_t { kNone, kFloat, kInt8, kUint8, kDynamic };

WeightFormat weight_format(const Node& node);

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
