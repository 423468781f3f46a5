#include "runtime/row_store.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/limits.h"

namespace tensorlane {
namespace {

constexpr uint64_t kLeastSpareSteps = 32;

// Transposes a matrix of blocks.
void transpose_blocks(const Bytes& from, std::byte* to, size_t rows, size_t columns) {
  if (from.size() == 0) return;
  const size_t block = from.size() / rows / columns;
  for (size_t column = 0; column < columns; ++column) {
    for (size_t row = 0; row < rows; ++row, to += block)
      std::memcpy(to, from.data() + (row * columns + column) * block, block);
  }
}

// With a quarter to spare, a row is moved four times on average.
Bytes allocate(size_t past, size_t added) {
  const uint64_t spare = std::max<uint64_t>(past / 4, std::min<uint64_t>(kLeastSpareSteps * added, 1 << 20));
  return Bytes::uninitialized(std::min<uint64_t>(spare + past + added, kMaxTensorBytes));
}

}  // namespace

Tensor RowStore::read(const TensorType& type) const {
  const Bytes rows = bytes.slice(0, type.byte_size());
  if (count_between(type.shape, 0, axis) == 1) return {type, rows};
  const Tensor tensor = Tensor::uninitialized(type);
  transpose_blocks(rows, tensor.bytes.data(), type.shape[axis], count_between(type.shape, 0, axis));
  return tensor;
}

SharedRows store_of(Bytes bytes, size_t axis) {
  const size_t used = bytes.size();
  return std::make_shared<RowStore>(RowStore{axis, std::move(bytes), used});
}

SharedRows extend(const SharedRows& store, const TensorType& past, size_t axis, const Bytes& rows) {
  const size_t size = past.byte_size();
  SharedRows result = store;
  if (store->axis != axis) {
    result = store_of(allocate(size, rows.size()), axis);
    transpose_blocks(store->read(past).bytes, result->bytes.data(), count_between(past.shape, 0, axis),
                     past.shape[axis]);
  } else if (store->used != size || store->bytes.size() - size < rows.size()) {
    const Bytes larger = allocate(size, rows.size());
    std::memcpy(larger.data(), store->bytes.data(), size);
    if (store->used != size) result = store_of({}, axis);
    result->bytes = larger;
  }
  std::memcpy(result->bytes.data() + size, rows.data(), rows.size());
  result->used = size + rows.size();
  return result;
}

}  // namespace tensorlane
