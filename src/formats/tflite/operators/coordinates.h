#pragma once

#include "base/error.h"
#include "graph/builder.h"
#include "graph/shape_rules.h"

namespace tensorlane::tflite {

// Turns each run of coordinates, along the last axis of `indices`, into one offset within `sizes`.
// A coordinate that is out of range fails the run.
inline Value flat_offsets(Builder& b, Value indices, const Shape& sizes) {
  if (indices.dim(-1) != std::ssize(sizes)) invalid("the indices ", indices.shape(), " do not address ", sizes);
  return b.opaque_one(
      {indices}, {DType::kInt32, reduce_shape(indices.shape(), {-1}, false)}, [sizes](Tensors in, Tensors out) {
        const Ints coordinates = read_integers(in[0]);
        Ints offsets(out[0].count());
        for (size_t i = 0; i < coordinates.size(); ++i) {
          const int64_t size = sizes[i % sizes.size()];
          offsets[i / sizes.size()] = offsets[i / sizes.size()] * size + checked_index(coordinates[i], size);
        }
        write_integers(offsets, out[0]);
      });
}

}  // namespace tensorlane::tflite
