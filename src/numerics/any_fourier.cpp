#include "numerics/any_fourier.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "base/budget.h"

namespace tensorlane {
namespace {

// Multiplies the first of the numbers by the factors. Their imaginary parts are first multiplied by `sign`.
void multiply(std::vector<Doubles>& numbers, const std::vector<Doubles>& factors, double sign) {
  for (size_t i = 0; i < factors.size(); i += 2) {
    const Doubles real = numbers[i];
    const Doubles imaginary = numbers[i + 1] * sign;
    numbers[i] = real * factors[i] - imaginary * factors[i + 1];
    numbers[i + 1] = real * factors[i + 1] + imaginary * factors[i];
  }
}

}  // namespace

AnyFourier::AnyFourier(size_t length)
    : padded_(std::has_single_bit(length) ? length : std::bit_ceil(2 * length - 1)),
      fourier_(padded_, false),
      input_(2 * padded_),
      output_(2 * padded_) {
  if (padded_ == length) return;
  for (size_t i = 0; i < length; ++i) {
    const double angle =
        std::numbers::pi * static_cast<double>(uint64_t{i} * i % (2 * length)) / static_cast<double>(length);
    const Doubles real = chirp_.emplace_back(Doubles{} + std::cos(angle));
    const Doubles imaginary = chirp_.emplace_back(Doubles{} - std::sin(angle));
    for (const size_t at : {i, (padded_ - i) % padded_}) {
      input_[2 * at] = real / static_cast<double>(padded_);
      input_[2 * at + 1] = imaginary / static_cast<double>(padded_);
    }
  }
  // The filter is the chirp's conjugate. It is symmetric, so this gives the conjugate of its spectrum.
  filter_.resize(input_.size());
  fourier_.of_complex(input_.data(), filter_.data());
}

std::span<Doubles> AnyFourier::cleared_input() {
  std::ranges::fill(input_, Doubles{});
  return input_;
}

std::span<const Doubles> AnyFourier::transform() {
  charge_work(16 * static_cast<double>(padded_));
  multiply(input_, chirp_, 1);
  fourier_.of_complex(input_.data(), output_.data());
  if (chirp_.empty()) return output_;
  // An inverse transform is the conjugate of the conjugate's.
  multiply(output_, filter_, -1);
  fourier_.of_complex(output_.data(), input_.data());
  multiply(input_, chirp_, -1);
  return input_;
}

}  // namespace tensorlane
