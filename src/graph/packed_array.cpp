#include "graph/packed_array.h"

#include <algorithm>

#include "base/budget.h"

namespace tensorlane {

Bytes PackedArray::unpack(size_t count) const {
  charge_work(static_cast<double>(count) / 2);
  const size_t size = (bits + 7) / 8;
  if (bits >= 8 && run == 0) return Bytes::copy_of(bytes.data(), count * size);
  const Bytes elements = Bytes::uninitialized(count * size);
  std::byte* const out = elements.data();
  for (size_t i = 0; i < count; ++i) {
    if (size == 1) {
      out[i] = std::byte{byte_at(i)};
    } else {
      std::copy_n(address_of(i), size, out + i * size);
    }
  }
  return elements;
}

}  // namespace tensorlane
