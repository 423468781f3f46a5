// Kernels that move elements according to the data of another tensor.
#include <algorithm>

#include "backends/reference/kernels.h"

namespace tensorlane::reference {

void compute(const Select& /*select*/, const KernelCall& call) {
  const Shape& shape = call.output().shape();
  const auto walk = [&](size_t i) { return StridedWalk(shape, broadcast_strides(call.inputs[i].shape(), shape)); };
  StridedWalk in_true = walk(0);
  StridedWalk in_false = walk(1);
  StridedWalk in_condition = walk(2);
  const size_t size = size_of(call.output().dtype());
  std::byte* to = call.output().bytes.data();
  for (size_t left = call.output().count(); left > 0; --left) {
    const std::byte* if_true = call.inputs[0].bytes.data() + in_true.next() * size;
    const std::byte* if_false = call.inputs[1].bytes.data() + in_false.next() * size;
    to = std::copy_n(call.inputs[2].bytes.as<uint8_t>()[in_condition.next()] != 0 ? if_true : if_false, size, to);
  }
}

void compute(const Gather& gather, const KernelCall& call) {
  const AxisSplit split(call.input().shape(), gather.axis);
  const Ints indices = read_integers(call.inputs[1]);
  const int64_t batches = count_between(call.input().shape(), 0, gather.batch_axes);
  const size_t batch_indices = indices.size() / batches;
  const size_t size = split.inner * size_of(call.input().dtype());
  std::byte* to = call.output().bytes.data();
  for (int64_t outer = 0; outer < split.outer; ++outer) {
    const int64_t batch = outer / (split.outer / batches);
    for (const int64_t index : std::span(indices).subspan(batch * batch_indices, batch_indices)) {
      to = std::copy_n(call.input().bytes.data() + (outer * split.size + gather.position(index, split.size)) * size,
                       size, to);
    }
  }
}

}  // namespace tensorlane::reference
