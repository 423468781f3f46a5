#include "backends/cpu/capacity.h"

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

}  // namespace tensorlane::cpu
