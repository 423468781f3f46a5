// Kernels that move elements according to the data of another tensor.
#include <algorithm>

#include "backends/reference/kernels.h"
#include "graph/shape_rules.h"
#include "numerics/accumulate.h"

namespace tensorlane::reference {
namespace {

// A negative row is left out.
template <class T>
std::vector<T> combine_rows(ReduceOp op, std::vector<T> totals, const Ints& rows, const std::vector<T>& updates,
                            size_t length) {
  for (size_t i = 0; i < rows.size(); ++i) {
    if (rows[i] < 0) continue;
    T* total = &totals[rows[i] * length];
    for (size_t j = 0; j < length; ++j) total[j] = accumulate(op, total[j], updates[i * length + j]);
  }
  return totals;
}

}  // namespace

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
  Ints indices = read_integers(call.inputs[1]);
  for (int64_t& index : indices) {
    if (index < 0 || index >= split.size) index = resolve_index(index, split.size, gather.rule);
  }
  const int64_t batches = count_between(call.input().shape(), 0, gather.batch_axes);
  const size_t batch_indices = indices.size() / batches;
  const size_t size = split.inner * size_of(call.input().dtype());
  std::byte* to = call.output().bytes.data();
  for (int64_t outer = 0; outer < split.outer; ++outer) {
    const int64_t batch = outer / (split.outer / batches);
    const std::byte* from = call.input().bytes.data() + outer * split.size * size;
    for (const int64_t index : std::span(indices).subspan(batch * batch_indices, batch_indices))
      to = copy_run(from + index * size, size, to);
  }
}

void compute(const FlatIndex& index, const KernelCall& call) {
  const Ints coordinates = read_integers(call.input());
  const int64_t* coordinate = coordinates.data();
  for (int32_t& offset : call.output().bytes.as<int32_t>()) {
    int64_t sum = 0;
    for (size_t axis = 0; axis < index.sizes.size(); ++axis)
      sum += resolve_index(*coordinate++, index.sizes[axis], index.rule) * index.strides[axis];
    offset = static_cast<int32_t>(sum);
  }
}

void compute(const Scatter& scatter, const KernelCall& call) {
  const Tensor& y = call.output();
  const Tensor& updates = call.inputs[2];
  const Ints rows = read_integers(call.inputs[1]);
  check_rows(rows, y.shape()[0], scatter);
  move_elements(Broadcast{}, {call.inputs.first(1), call.outputs, {}});
  const size_t length = y.count() / y.shape()[0];
  if (scatter.reduction && call.is_real())
    return call.finish(combine_rows(*scatter.reduction, read_reals(y), rows, read_reals(updates), length));
  if (scatter.reduction)
    return call.finish(combine_rows(*scatter.reduction, read_integers(y), rows, read_integers(updates), length));
  const size_t size = length * size_of(y.dtype());
  for (size_t i = 0; i < rows.size(); ++i) {
    if (rows[i] >= 0) std::copy_n(updates.bytes.data() + i * size, size, y.bytes.data() + rows[i] * size);
  }
}

}  // namespace tensorlane::reference
