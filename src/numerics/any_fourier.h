// Fourier transforms of any length.
#pragma once

#include <span>
#include <vector>

#include "numerics/fourier.h"

namespace tensorlane {

// A forward transform of complex numbers. A length that is no power of two becomes a convolution of a length that is
// one, by Bluestein's method.
class AnyFourier {
 public:
  // With this limit, each of its buffers has a size that fits in 32 bits.
  static constexpr int64_t kLongest = 1 << 24;

  explicit AnyFourier(size_t length);

  // Gives the numbers to transform, which are all 0.
  std::span<Doubles> cleared_input();
  // The result is valid until the next call.
  std::span<const Doubles> transform();

 private:
  size_t padded_;
  Fourier<Doubles> fourier_;
  std::vector<Doubles> input_;
  std::vector<Doubles> output_;
  // These are empty for a power of two.
  std::vector<Doubles> chirp_;
  std::vector<Doubles> filter_;
};

}  // namespace tensorlane
