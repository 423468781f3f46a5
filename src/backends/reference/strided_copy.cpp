#include "backends/reference/strided_copy.h"

#include <cstring>
#include <numeric>

namespace tensorlane::reference {

Region region_at(const Tensor& tensor, const Ints& position) {
  const Ints strides = strides_of(tensor.shape());
  return {tensor, std::inner_product(position.begin(), position.end(), strides.begin(), int64_t{0}), strides};
}

void strided_copy(Shape shape, Region from, Region to) {
  if (element_count(shape) == 0) return;
  // The last axes that are contiguous on both sides make one run.
  int64_t run = 1;
  while (!shape.empty() && (shape.back() == 1 || (from.strides.back() == run && to.strides.back() == run))) {
    run *= shape.back();
    for (Ints* list : {&shape, &from.strides, &to.strides}) list->pop_back();
  }
  const size_t size = size_of(to.tensor.dtype());
  StridedWalk source(shape, from.strides, from.start);
  StridedWalk target(shape, to.strides, to.start);
  for (int64_t left = element_count(shape); left > 0; --left) {
    std::memcpy(to.tensor.bytes.data() + target.next() * size, from.tensor.bytes.data() + source.next() * size,
                run * size);
  }
}

}  // namespace tensorlane::reference
