// Computes the nodes that only move elements, as copies of boxes. The CPU backend shares this, and plans the copies
// once.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "backends/reference/loop_nest.h"
#include "graph/ops.h"

namespace tensorlane::reference {

// Where an UpdateSlice writes: at `starts`, moved so that the update fits.
Ints update_position(const Shape& whole, const Shape& update, const Tensor& starts);

class Movement {
 public:
  // Plans a Transpose, Broadcast, Concat, Slice or Pad.
  Movement(const Op& op, const std::vector<Shape>& inputs, const TensorType& output);
  // Copies one input to a position within the output, and leaves the rest of the output as it is.
  Movement(const Shape& input, const Ints& position, const TensorType& output);

  void run(std::span<std::byte* const> inputs, std::byte* output) const;

 private:
  // The offset of a box's first element, and the step along each axis.
  struct Region {
    int64_t start;
    Ints strides;
  };

  struct Copy {
    // The index of the input to copy from. Without one, the source is the padding.
    std::optional<size_t> input;
    ptrdiff_t from;
    ptrdiff_t to;
    // The bytes that are copied together.
    size_t run;
    LoopNest nest;
  };

  static Region region_at(const Shape& shape, const Ints& position = {});
  void add(std::optional<size_t> input, Shape shape, Region from, Region to);
  void add_padding(const Pad& pad, const Shape& input, const TensorType& output);

  size_t element_size_;
  Bytes padding_;
  std::vector<Copy> copies_;
};

}  // namespace tensorlane::reference
