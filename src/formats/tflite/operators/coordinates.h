#pragma once

#include "base/error.h"
#include "graph/builder.h"
#include "graph/shape_rules.h"

namespace tensorlane::tflite {

// Turns each run of coordinates, along the last axis of `indices`, into one offset within `sizes`.
// A coordinate that is out of range fails the run.
inline Value flat_offsets(Builder& b, Value indices, const Shape& sizes) {
  if (indices.dim(-1) != std::ssize(sizes)) invalid("the indices ", indices.shape(), " do not address ", sizes);
  const auto kernel = [](Tensors in, Tensors out) {
    const Ints coordinates = read_integers(in[0]);
    const Ints limits = read_integers(in[1]);
    Ints offsets(out[0].count());
    for (size_t i = 0; i < coordinates.size(); ++i) {
      const int64_t size = limits[i % limits.size()];
      offsets[i / limits.size()] = offsets[i / limits.size()] * size + checked_index(coordinates[i], size);
    }
    write_integers(offsets, out[0]);
  };
  return b.opaque_one({indices, b.indices(sizes)}, {DType::kInt32, reduce_shape(indices.shape(), {-1}, false)}, kernel,
                      Formula::kOffsets);
}

}  // namespace tensorlane::tflite
