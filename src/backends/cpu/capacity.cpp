#include "backends/cpu/capacity.h"

#include <cmath>

#include "base/limits.h"

namespace tensorlane::cpu {

// This limit leaves as much again for what XNNPACK adds.
bool can_allocate(double bytes) { return bytes <= kMaxTensorBytes; }

bool can_address(const Window& window, Value image) {
  const auto fits = [](const WindowAxis& axis, int64_t size) {
    return axis.pad_before + size + axis.pad_after <= INT32_MAX;
  };
  return fits(window.height, image.dim(1)) && fits(window.width, image.dim(2));
}

bool can_point_to(double taps) { return can_allocate(taps * sizeof(void*)); }

// No kernel for wasm has tiles of more than eight outputs or inputs. A column's bias and scales take up to 12 bytes,
// and a transposed convolution may repeat them for each tap.
bool can_pack(int64_t matrices, int64_t outputs, int64_t taps, int64_t inputs, DType dtype) {
  const auto tiled = [](int64_t size) { return std::ceil(static_cast<double>(size) / 8) * 8; };
  const double run = tiled(inputs) * static_cast<double>(size_of(dtype)) + 12;
  return can_allocate(static_cast<double>(matrices) * tiled(outputs) * static_cast<double>(taps) * run);
}

}  // namespace tensorlane::cpu
