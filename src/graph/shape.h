#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace tensorlane {

// A list with one number for each axis, or a list of axes.
using Ints = std::vector<int64_t>;
// The sizes of a row-major tensor. None is negative.
using Shape = Ints;

// Throws if a size is negative, or if the sizes other than 0 multiply to more than a tensor may hold.
int64_t element_count(std::span<const int64_t> shape);

// Counts the elements of the axes from `first` up to `last`.
int64_t count_between(const Shape& shape, size_t first, size_t last);

// The distance, in elements, between neighbours along each axis.
Ints strides_of(const Shape& shape);

// The strides with which `shape` is read when it is broadcast to `target`: 0 along each axis that repeats.
Ints broadcast_strides(const Shape& shape, const Shape& target);

// A negative axis counts from the end. Throws if it is out of range.
size_t resolve_axis(int64_t axis, size_t rank);

// Throws `bad_input` unless 0 <= index < size.
int64_t checked_index(int64_t index, int64_t size);

// These give the sizes from axis `first` up to `last`, and the concatenation of two lists of sizes.
Shape axes_between(const Shape& shape, size_t first, size_t last = SIZE_MAX);
Shape joined(Shape first, const Shape& second);

// Gives 0, 1, ..., count - 1.
Ints iota(size_t count);

// These give the list whose item i is `list[order[i]]`, and the inverse of a permutation.
Ints permuted(const Ints& list, const Ints& order);
Ints inverse_of(const Ints& order);

// A shape seen as [outer, size, inner] around one of its axes.
struct AxisSplit {
  AxisSplit(const Shape& shape, size_t axis)
      : outer(count_between(shape, 0, axis)), size(shape[axis]), inner(count_between(shape, axis + 1, shape.size())) {}

  int64_t outer;
  int64_t size;
  int64_t inner;
};

// Walks a shape in row-major order, and keeps the offset of the same position in an array with other strides.
class StridedWalk {
 public:
  StridedWalk(Shape shape, Ints strides, int64_t start = 0)
      : shape_(std::move(shape)), strides_(std::move(strides)), position_(shape_.size()), offset_(start) {}

  // Returns the current offset, and steps on.
  int64_t next();

 private:
  Shape shape_;
  Ints strides_;
  Ints position_;
  int64_t offset_;
};

constexpr int64_t divide_up(int64_t count, int64_t size) { return (count + size - 1) / size; }

}  // namespace tensorlane
