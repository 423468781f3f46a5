// A transcript is a graph as text, in which form the core hands it to the planner's wasm file.
//
// It is a list of fields. Each is the bytes of a number, a struct or an array, as two letters for each byte, and ends
// in a space. Both files come from one build, so they agree on every struct. device.cpp writes the fields, and
// planner/stage.cpp reads them in the same order.
#pragma once

#include <type_traits>

#include "graph/ops.h"

namespace tensorlane::webgpu {

// Calls `field` with each part of a node's attributes. Other kinds than these never reach the planner, or are refused.
template <class Kind, class Field>
void for_each_field(Kind& kind, Field field) {
  if constexpr (std::is_trivially_copyable_v<Kind>) {
    field(kind);
  } else if constexpr (std::is_same_v<const Kind, const Reduce>) {
    field(kind.op);
    field(kind.axes);
  } else if constexpr (std::is_same_v<const Kind, const Transpose>) {
    field(kind.permutation);
  } else if constexpr (std::is_same_v<const Kind, const Slice>) {
    field(kind.starts);
    field(kind.strides);
  } else if constexpr (std::is_same_v<const Kind, const Pad>) {
    field(kind.before);
    field(kind.value);
  } else if constexpr (std::is_same_v<const Kind, const FlatIndex>) {
    field(kind.sizes);
    field(kind.strides);
    field(kind.rule);
  }
}

}  // namespace tensorlane::webgpu
