// TensorFlow's converter writes an item of a list as CONCATENATION(SLICE(list, :i), item, SLICE(list, i + 1:)). Those
// slices have new shapes for each i, so the three operators are lowered together, as one update.
#pragma once

#include <array>
#include <vector>

#include "formats/tflite/operator.h"

namespace tensorlane::tflite {

struct RowWrite {
  // The positions of the two slices, and of the concatenation.
  std::array<size_t, 2> slices;
  size_t position;
  Slot list;
  Slot index;
  // These must turn out to hold only 0, -1, 0, -1 and 1.
  std::array<Slot, 5> constants;

  // Gives the written list, or nothing if the operators must be lowered one by one.
  Value lower(const Operator& concatenation) const;
};

// It also makes each concatenation's instruction read all that the write may need.
std::vector<RowWrite> find_row_writes(const Subgraph& subgraph, Function& function);

}  // namespace tensorlane::tflite
