#pragma once

#include <vector>

#include "graph/graph.h"

namespace tensorlane::tosa {

// TOSA 1.0 has no int64. This class tracks how large each int64 value can be, to tell whether int32 gives the same
// answers. An input is assumed to fit, since the exported graph has it as int32.
class Magnitudes {
 public:
  explicit Magnitudes(const Graph& graph) : largest_(graph.values.size(), INT32_MAX) {}

  // Call it for each node in order. Throws `unsupported` if the result may not fit.
  void check(const Node& node);

 private:
  double of(Value value) const;
  double of_result(const Node& node) const;

  std::vector<double> largest_;
};

}  // namespace tensorlane::tosa
