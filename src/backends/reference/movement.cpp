#include <cstring>

#include "backends/reference/kernels.h"
#include "backends/reference/strided_copy.h"

namespace tensorlane::reference {
namespace {

void fill_output(const Region& from, const Call& call) {
  strided_copy(call.output().shape(), from, region_at(call.output()));
}

}  // namespace

void compute(const Reshape& /*reshape*/, const Call& call) {
  std::memcpy(call.output().bytes.data(), call.input().bytes.data(), call.output().bytes.size());
}

void compute(const Transpose& transpose, const Call& call) {
  const Ints strides = strides_of(call.input().shape());
  Region from{call.input(), 0, {}};
  for (const int64_t axis : transpose.permutation) from.strides.push_back(strides[axis]);
  fill_output(from, call);
}

void compute(const Broadcast& /*broadcast*/, const Call& call) {
  fill_output({call.input(), 0, broadcast_strides(call.input().shape(), call.output().shape())}, call);
}

void compute(const Concat& concat, const Call& call) {
  Region to = region_at(call.output());
  for (const Tensor& part : call.inputs) {
    strided_copy(part.shape(), region_at(part), to);
    to.start += part.shape()[concat.axis] * to.strides[concat.axis];
  }
}

void compute(const Slice& slice, const Call& call) {
  Region from = region_at(call.input(), slice.starts);
  for (size_t axis = 0; axis < from.strides.size(); ++axis) from.strides[axis] *= slice.strides[axis];
  fill_output(from, call);
}

void compute(const Pad& pad, const Call& call) {
  const Tensor value = Tensor::filled(call.input().type.element, pad.value);
  fill_output({value, 0, Ints(pad.before.size(), 0)}, call);
  strided_copy(call.input().shape(), region_at(call.input()), region_at(call.output(), pad.before));
}

}  // namespace tensorlane::reference
