// The two 16-bit floats, held as their bits. Narrowing rounds to the nearest value, ties to even.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

namespace tensorlane {

struct Float16 {
  uint16_t bits;

  static Float16 nearest(double value) {
    const int sign = std::signbit(value) ? 0x8000 : 0;
    const double size = std::fabs(value);
    if (std::isnan(value)) return {static_cast<uint16_t>(sign | 0x7E00)};
    if (size >= 65520) return {static_cast<uint16_t>(sign | 0x7C00)};
    // Count units in the last place. A count that rounds up to 2048 carries into the exponent by itself.
    const int exponent = size < 0x1p-14 ? -14 : std::ilogb(size);
    const auto steps = static_cast<int>(std::nearbyint(std::ldexp(size, 10 - exponent)));
    return {static_cast<uint16_t>(sign | (((exponent + 14) << 10) + steps))};
  }

  // Like `nearest` for a float32, in steps that a compiler can vectorize.
  static Float16 narrow(float value) {
    const uint32_t size = std::bit_cast<uint32_t>(value) & 0x7FFFFFFF;
    const uint32_t normal = (size - (112 << 23) + 0xFFF + (size >> 13 & 1)) >> 13;
    // The last place of 0.5 in float32 is that of float16's subnormal numbers, so the sum rounds to one of them.
    const uint32_t subnormal =
        std::bit_cast<uint32_t>(std::bit_cast<float>(size) + 0.5F) - std::bit_cast<uint32_t>(0.5F);
    const uint32_t number = size < std::bit_cast<uint32_t>(0x1p-14F) ? subnormal : std::min<uint32_t>(normal, 0x7C00);
    return {
        static_cast<uint16_t>((std::bit_cast<uint32_t>(value) >> 16 & 0x8000) | (size > 0x7F800000 ? 0x7E00 : number))};
  }

  float widen() const {
    const uint32_t size = static_cast<uint32_t>(bits & 0x7FFF) << 13;
    // The product moves the exponent to float32's bias, and normalizes subnormal values.
    const uint32_t finite = std::bit_cast<uint32_t>(std::bit_cast<float>(size) * 0x1p112F);
    const uint32_t sign = static_cast<uint32_t>(bits & 0x8000) << 16;
    return std::bit_cast<float>(sign | ((bits & 0x7C00) == 0x7C00 ? size | 0x7F800000 : finite));
  }
};

struct BFloat16 {
  uint16_t bits;

  static BFloat16 nearest(double value) {
    if (std::isnan(value)) return {0x7FC0};
    const auto wide = std::bit_cast<uint32_t>(static_cast<float>(value));
    return {static_cast<uint16_t>((wide + 0x7FFF + ((wide >> 16) & 1)) >> 16)};
  }

  float widen() const { return std::bit_cast<float>(static_cast<uint32_t>(bits) << 16); }
};

}  // namespace tensorlane
