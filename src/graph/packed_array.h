#pragma once

#include <cstdint>

#include "base/bytes.h"

namespace tensorlane {

// Elements as a file stores them, where that is not as a Tensor does: two to a byte, or in runs with gaps between.
// Whoever makes one has checked that `bytes` holds every element.
struct PackedArray {
  // The low half of each byte comes first.
  static PackedArray of_nibbles(Bytes bytes, bool is_signed) {
    return {.bytes = std::move(bytes), .bits = 4, .sign = static_cast<uint8_t>(is_signed ? 8 : 0)};
  }

  // Gives the address of an element of whole bytes. It may not be aligned.
  const std::byte* address_of(size_t index) const {
    return bytes.data() + (run == 0 ? index * (bits / 8) : index / run * stride + index % run * (bits / 8));
  }

  // Gives an element of 4 or 8 bits, as the byte that a Tensor would hold.
  uint8_t byte_at(size_t index) const {
    if (bits == 8) return static_cast<uint8_t>(*address_of(index));
    const size_t start = run == 0 ? 0 : index / run * stride;
    const size_t within = run == 0 ? index : index % run;
    const bool is_high = is_split ? 2 * within >= run : within % 2 == 1;
    const size_t offset = is_split ? within - (is_high ? run / 2 : 0) : within / 2;
    const int nibble = static_cast<uint8_t>(bytes.data()[start + offset]) >> (is_high ? 4 : 0) & 15;
    return static_cast<uint8_t>((nibble ^ sign) - sign);
  }

  // Gives the first `count` elements, as a Tensor holds them.
  Bytes unpack(size_t count) const;

  Bytes bytes;
  // The bits of one element: 4, or a multiple of 8.
  size_t bits = 8;
  // The sign bit of a 4-bit element, or 0 if it has none.
  uint8_t sign = 0;
  // Unless `run` is 0, each run of that many elements starts `stride` bytes after the one before.
  size_t run = 0;
  size_t stride = 0;
  // Whether the low halves of a run's bytes hold its first half, as in GGML, and not its even elements.
  bool is_split = false;
};

}  // namespace tensorlane
