#include "graph/shape.h"

#include <numeric>

#include "base/budget.h"
#include "base/error.h"
#include "base/limits.h"

namespace tensorlane {

int64_t element_count(std::span<const int64_t> shape) {
  int64_t count = 1;
  bool empty = false;
  for (const int64_t size : shape) {
    if (size < 0) invalid("the shape ", shape, " has a negative size");
    if (size > kMaxTensorBytes || size * count > kMaxTensorBytes) {
      fail(ErrorCode::kLimitExceeded, "a tensor of shape ", shape, " is over the limit of 2 GiB");
    }
    empty |= size == 0;
    count *= size == 0 ? 1 : size;
  }
  return empty ? 0 : count;
}

int64_t count_between(const Shape& shape, size_t first, size_t last) {
  return element_count(std::span(shape).subspan(first, last - first));
}

Ints strides_of(const Shape& shape) {
  Ints strides(shape.size(), 1);
  for (size_t axis = shape.size(); axis-- > 1;) strides[axis - 1] = strides[axis] * shape[axis];
  return strides;
}

Ints broadcast_strides(const Shape& shape, const Shape& target) {
  Ints strides = strides_of(shape);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) strides[axis] = 0;
  }
  strides.insert(strides.begin(), target.size() - shape.size(), 0);
  return strides;
}

size_t resolve_axis(int64_t axis, size_t rank) {
  const auto signed_rank = static_cast<int64_t>(rank);
  if (axis < -signed_rank || axis >= signed_rank) invalid("axis ", axis, " is out of range for rank ", rank);
  return axis < 0 ? axis + signed_rank : axis;
}

int64_t checked_index(int64_t index, int64_t size) {
  if (index < 0 || index >= size) bad_input("the index ", index, " is out of range for an axis of size ", size);
  return index;
}

Shape axes_between(const Shape& shape, size_t first, size_t last) {
  Shape sizes;
  for (size_t axis = first; axis < last && axis < shape.size(); ++axis) sizes.push_back(shape[axis]);
  return sizes;
}

Shape joined(Shape first, const Shape& second) {
  for (const int64_t size : second) first.push_back(size);
  return first;
}

Ints iota(size_t count) {
  charge_work(4 * static_cast<double>(count));
  Ints numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

Ints permuted(const Ints& list, const Ints& order) {
  Ints result;
  for (const int64_t index : order) result.push_back(list[index]);
  return result;
}

Ints inverse_of(const Ints& order) {
  Ints inverse(order.size());
  for (int64_t i = 0; i < std::ssize(order); ++i) inverse[order[i]] = i;
  return inverse;
}

int64_t StridedWalk::next() {
  const int64_t current = offset_;
  for (size_t axis = shape_.size(); axis-- > 0;) {
    offset_ += strides_[axis];
    if (++position_[axis] < shape_[axis]) break;
    offset_ -= strides_[axis] * shape_[axis];
    position_[axis] = 0;
  }
  return current;
}

}  // namespace tensorlane
