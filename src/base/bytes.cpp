#include "base/bytes.h"

#include <cstring>
#include <limits>

#include "base/budget.h"
#include "base/error.h"

namespace tensorlane {

Bytes Bytes::uninitialized(size_t size) {
  // Whoever allocates the bytes also writes them, which is work.
  charge_work(static_cast<double>(size) / 16);
  const bool fits = size < std::numeric_limits<size_t>::max() - 2 * (kSlack + kAlignment);
  HeapBlock block = fits ? try_allocate(size + kSlack) : nullptr;
  if (!block) fail(ErrorCode::kOutOfMemory, "Cannot allocate ", size, " bytes");
  return adopt(std::move(block), size);
}

Bytes Bytes::adopt(HeapBlock block, size_t size) {
  std::byte* data = data_of(block);
  return {{std::shared_ptr<std::byte>(std::move(block)), data}, size};
}

Bytes Bytes::zeroed(size_t size) {
  Bytes bytes = uninitialized(size);
  std::memset(bytes.data(), 0, size);
  return bytes;
}

Bytes Bytes::copy_of(const void* data, size_t size) {
  Bytes bytes = uninitialized(size);
  if (size > 0) std::memcpy(bytes.data(), data, size);
  return bytes;
}

Bytes Bytes::borrowed(std::byte* data, size_t size) {
  return {std::shared_ptr<std::byte>(std::shared_ptr<std::byte>(), data), size};
}

Bytes Bytes::slice(size_t offset, size_t size) const {
  return {std::shared_ptr<std::byte>(data_, data() + offset), size};
}

}  // namespace tensorlane
